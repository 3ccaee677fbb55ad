// Package job carries out settings: it reads the input, transforms it and
// works out the output. Every front end runs its work through here.
package job

import (
	"io"
	"io/fs"
	"slices"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/live"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/input/config"
	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/internal/input/vars"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/internal/output/outdir"
	"github.com/flux-transform/flux-transform/transform"
)

// Host is what a job may use of the process that runs it.
type Host struct {
	Stdin   io.Reader
	Environ []string
	// Seals makes sealing the default wherever substitution runs and leaves nothing to Flux.
	Seals bool
	// OmitsChanges lets a job leave Outcome.Changes empty.
	OmitsChanges bool
	// Previous, if set, is the output folder's content, in place of what the disk has.
	Previous fs.FS
	// Progress, if set, is told of each build of a recursive job.
	Progress func(done, known int, name string)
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
	// Files is the output of RunArtifact, unless it failed.
	Files []outdir.File
	// Live has the live values that were asked for, and the objects that lack one.
	Live *live.Session

	listsImages bool
	artifact    *Artifact
	outputs     []transform.Output
	previous    fs.FS
}

// Run works a job out.
func Run(settings config.Settings, host Host) *Outcome {
	return (&Outcome{Settings: settings, previous: host.Previous}).run(host)
}

// ListImages finds the images of a job's input. It has no output.
func ListImages(settings config.Settings, host Host) *Outcome {
	settings.Output = ""
	return (&Outcome{Settings: settings, listsImages: true}).run(host)
}

func (o *Outcome) run(host Host) *Outcome {
	if o.Settings.Builds() {
		o.build(host)
	} else {
		o.render(host)
	}
	return o
}

// Write makes the plan of an outcome real, if it has one.
func (o *Outcome) Write() {
	if o.Plan == nil {
		return
	}
	if err := o.Plan.Apply(); err != nil {
		o.Diagnostics.Error(fault.In(o.Settings.Output), rules.Output, "cannot write the output: "+err.Error(), "check the permissions and the free space")
	}
}

// options loads the variables and the schemas.
func (o *Outcome) options(host Host) transform.Options {
	options := o.Settings.Options
	var faults fault.List
	options.Variables, faults = vars.Load(o.Settings.Layers, host.Environ, options.Limits)
	o.Diagnostics = slices.Concat(o.Diagnostics, o.Settings.Warnings, faults)
	// A source that turns out empty must not switch the check for undefined variables off.
	options.Always = options.Always || len(o.Settings.ValuesFrom) > 0 ||
		slices.ContainsFunc(o.Settings.Layers, func(layer vars.Layer) bool { return !layer.IsEmpty() })
	if faults.Failed() {
		options.Undefined = transform.UndefinedKeep // Each variable that was not read would be one more fault.
	}
	options.Schemas = o.loadSchemas()
	return options
}

func (o *Outcome) sealsByDefault(host Host) bool { return host.Seals && !o.Settings.SealIsSet }

func (o *Outcome) add(result *transform.Result) {
	o.Diagnostics = append(o.Diagnostics, result.Diagnostics...)
	o.Changes, o.Images = append(o.Changes, result.Changes...), append(o.Images, result.Images...)
}

// transformer returns nil after adding a fault.
func (o *Outcome) transformer(options transform.Options, host Host) *transform.Transformer {
	options.Seal = options.Seal || o.sealsByDefault(host) && options.Always && options.Undefined != transform.UndefinedKeep
	transformer, err := transform.New(options)
	if err != nil {
		o.Diagnostics.Error(transform.Place{}, rules.Config, err.Error(), "")
	}
	return transformer
}

// omitted returns what is never read as input.
func (o *Outcome) omitted() []string {
	omit := slices.Concat(o.Settings.Omit, o.Settings.Objects)
	if o.Settings.Output == "" {
		return omit
	}
	return append(omit, o.Settings.Output)
}

// checkNotEmpty reports whether a folder with so many objects may be written, and adds a fault if not.
func (o *Outcome) checkNotEmpty(folder string, objects int) bool {
	if objects == 0 && !o.Settings.AllowEmpty {
		o.Diagnostics.Error(fault.In(folder), rules.EmptyOutput, "the output holds no Kubernetes object, so Flux would prune everything",
			"check the input paths, or %s if that is what you want", advice.Pass("allow-empty", ""))
		return false
	}
	return true
}

// plan compares files with the output folder. The old files of the folders in keep stay.
func (o *Outcome) plan(files []outdir.File, keep []string) {
	if o.artifact != nil {
		o.Files = files
		return
	}
	var err error
	if o.previous != nil {
		o.Plan, err = outdir.CompareFS(o.previous, files, keep)
	} else {
		o.Plan, err = outdir.Compare(tree.Resolve(o.Settings.Output), files, keep)
	}
	if err != nil {
		o.Diagnostics.Error(fault.In(o.Settings.Output), rules.Output, err.Error(), "")
	}
}
