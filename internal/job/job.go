// Package job carries out settings: it reads the input, transforms it and
// works out the output. Every front end runs its work through here.
package job

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/fault"
	"github.com/flux-transform/flux-transform/internal/outdir"
	"github.com/flux-transform/flux-transform/internal/tree"
	"github.com/flux-transform/flux-transform/internal/vars"
	"github.com/flux-transform/flux-transform/transform"
)

const ruleOutput = "output"

// Host is what a job may use of the process that runs it.
type Host struct {
	Stdin   io.Reader
	Environ []string
}

// Outcome is a job that has been worked out, with nothing written yet.
type Outcome struct {
	Settings    config.Settings
	Diagnostics fault.List
	Changes     []transform.Change
	Images      []transform.Image
	// Stream is the manifests of a job without an output folder.
	Stream string
	// Plan is set for a job with an output folder, unless it failed.
	Plan *outdir.Plan
}

// Check finds settings that contradict each other, within a job or between jobs.
func Check(jobs []config.Settings) error {
	for i, settings := range jobs {
		if settings.Output == "" {
			if settings.Split {
				return errors.New("--split writes files, so it needs -o DIR")
			}
			continue
		}
		output := tree.Resolve(settings.Output)
		for _, input := range inputsOf(settings) {
			if input != tree.Stdin && tree.Within(output, tree.Resolve(input)) {
				return fmt.Errorf("the output folder %s is or holds the input %s; choose another", settings.Output, input)
			}
		}
		for _, other := range jobs[:i] {
			if theirs := tree.Resolve(other.Output); other.Output != "" && (tree.Within(output, theirs) || tree.Within(theirs, output)) {
				return fmt.Errorf("the targets %s and %s write to the same folder, or one into the other's", other.Name, settings.Name)
			}
		}
	}
	return nil
}

func inputsOf(settings config.Settings) []string {
	inputs := slices.Clone(settings.Path)
	for _, layer := range settings.Layers {
		for _, file := range layer.Files {
			inputs = append(inputs, file.Path)
		}
	}
	return inputs
}

// Run works a job out.
func Run(settings config.Settings, host Host) *Outcome {
	o := &Outcome{Settings: settings}
	o.render(host, (*transform.Transformer).Files)
	return o
}

// ListImages finds the images of a job's input. It has no output.
func ListImages(settings config.Settings, host Host) *Outcome {
	settings.Output = ""
	o := &Outcome{Settings: settings}
	o.render(host, (*transform.Transformer).ListImages)
	return o
}

// Write makes the plan of an outcome real, if it has one.
func (o *Outcome) Write() {
	if o.Plan == nil {
		return
	}
	if err := o.Plan.Apply(); err != nil {
		o.Diagnostics.Error(fault.In(o.Settings.Output), ruleOutput, "cannot write the output: "+err.Error(), "check the permissions and the free space")
	}
}

// options loads the variables and the schemas.
func (o *Outcome) options(host Host) transform.Options {
	options := o.Settings.Options
	var faults fault.List
	options.Variables, faults = vars.Load(o.Settings.Layers, host.Environ, options.Limits)
	o.Diagnostics = append(o.Diagnostics, faults...)
	// A source that turns out empty must not switch the check for undefined variables off.
	options.Always = options.Always || slices.ContainsFunc(o.Settings.Layers, func(layer vars.Layer) bool { return !layer.IsEmpty() })
	if faults.Failed() {
		options.Undefined = transform.UndefinedKeep // Each variable that was not read would be one more fault.
	}
	options.Schemas = o.loadSchemas()
	return options
}

func (o *Outcome) add(result *transform.Result) {
	o.Diagnostics = append(o.Diagnostics, result.Diagnostics...)
	o.Changes = append(o.Changes, result.Changes...)
	o.Images = append(o.Images, result.Images...)
}

// plan compares files, which hold so many objects, with the output folder.
func (o *Outcome) plan(files []outdir.File, objects int) {
	place := fault.In(o.Settings.Output)
	if objects == 0 && !o.Settings.AllowEmpty {
		o.Diagnostics.Error(place, "empty-output", "the output holds no Kubernetes object, so Flux would prune everything",
			"check the input paths, or pass --allow-empty if that is what you want")
		return
	}
	var err error
	if o.Plan, err = outdir.Compare(tree.Resolve(o.Settings.Output), files); err != nil {
		o.Diagnostics.Error(place, ruleOutput, err.Error(), "")
	}
}
