// Package job renders and builds for every front end: a Request goes in, and a Result comes out.
// Nothing is written until the front end asks for it. If the context ends, the result has an error.
package job

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/generate"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/proof"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/mirror/inventory"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/transform"
)

// Host is what jobs may use of the process that runs them.
type Host struct {
	Stdin   io.Reader
	Environ []string
	// Workers run the builds.
	Workers *worker.Pool
	// Progress, if set, is told of each step of a long job, and returns what to call at its end. Steps overlap.
	Progress func(step string) (end func())
}

// Request is one job.
type Request struct {
	Host
	Settings config.Settings
	// Seals makes sealing the default wherever substitution runs and leaves nothing to Flux.
	Seals bool
	// Previous, if set, is the output folder's content, in place of what the disk has.
	Previous fs.FS
	// Artifact, if set, is the input, in place of the paths in Settings.
	Artifact *Artifact
	Purpose  Purpose
	// Sharing lets the base of a comparison reuse the builds of its head.
	Sharing kustomize.Sharing

	// workDir, if set, stands for the working directory in the names that a build gives to files.
	workDir string
}

// Purpose says what a job is run for.
type Purpose uint8

// The purposes. Those from Compare on have no output, and also follow the Kustomizations that charts make.
const (
	// Apply makes the output for a cluster.
	Apply Purpose = iota
	// Expand adds what each release renders to the Stream.
	Expand
	// Compare keeps what each release renders, for a diff.
	Compare
	// List finds the images.
	List
	// FillMirror is List, but its fetches do not ask the mirror first.
	FillMirror
)

// Result is a job that has been worked out.
type Result struct {
	Settings    config.Settings
	Diagnostics fault.List
	Changes     []transform.Change
	Images      []transform.Image
	// Outside is set by a listing.
	Outside []report.Outside
	// Coverage is set for a recursive job.
	Coverage *report.Coverage
	// Live has the live values that were asked for, and the objects that lack one.
	Live *live.Session

	// Unless the job failed, one of these has its output: Plan with an output folder, Files for an Artifact, else Stream.
	Plan   *outdir.Plan
	Files  []outdir.File
	Stream []byte

	// Outputs are the transformed files of a render, or the builds of Units.
	Outputs []transform.Output
	// Units are those of a build, in the order of Outputs.
	Units []*walk.Unit
	// Secrets has the values of the secret variables.
	Secrets secret.Values
	// keep has the folders of the output whose old files stay.
	keep []string
}

// producer is a way to get from a job's input to its output.
type producer interface {
	// transform fills a result. It is called again for each round of live values.
	transform(ctx context.Context, options transform.Options, into *Result)
	// prove compares the last transform with what a build would give.
	prove(context.Context) proof.Outcome
	// layOut returns the files for the last transform.
	layOut(*Result) []outdir.File
}

// Run renders or builds, as the settings say.
func Run(ctx context.Context, request Request) *Result {
	if request.Settings.Images.OCISources || request.Settings.Images.HTTPCharts {
		request.Settings.OmitChanges = false // They tell a chart whose name is secret.
	}
	if s := &request.Settings; s.Strict || s.VerifyImages {
		// SourceTransforms may have mirrors of their own, and the changes tell which names are secret.
		s.ListImages, s.OmitChanges = s.ListImages || !s.Images.HasMirror(), false
	}
	result, p := produce(ctx, request)
	result.checkImages(ctx, request, p)
	if result.Diagnostics.Failed() {
		return result
	}
	if request.Settings.Output == "" && request.Artifact == nil {
		result.Stream = stream(result.Outputs)
		if request.Purpose == Expand {
			result.expandCharts()
		}
		return result
	}
	files := p.layOut(result)
	switch {
	case result.Diagnostics.Failed():
	case request.Artifact != nil:
		result.Files = files
	default:
		plan(ctx, request, files, result)
	}
	return result
}

// produce transforms a job's input. The producer is nil if the input cannot be opened.
func produce(ctx context.Context, request Request) (*Result, producer) {
	result := &Result{Settings: request.Settings}
	options := LoadOptions(request, &result.Diagnostics)
	var p producer
	if !request.Settings.Builds() {
		p = newRender(request, &result.Diagnostics)
	} else if walker := NewWalker(request, &result.Diagnostics); walker != nil {
		p = &build{Request: request, walker: walker}
	} else {
		return result, nil
	}
	saved := LoadObjects(request.Settings, &result.Diagnostics)
	rehearsal := &Result{Settings: request.Settings}
	if request.Purpose >= List {
		// Only the real rewrite shows an image that a chart does not let it move, or a pod that cannot be given the pull secret.
		if request.Settings.Strict && options.Images.HasMirror() {
			options.ListImages = false
			settle(ctx, request, options, saved, p, rehearsal)
			if !rehearsal.Diagnostics.Failed() {
				rehearsal.AddFaults(p.prove(ctx).Faults)
			}
		}
		options.ListImages, options.Images.PullSecret = true, "" // The pull secret changes nothing of what is pulled.
	}
	settle(ctx, request, options, saved, p, result)
	if len(rehearsal.Diagnostics) > 0 {
		result.Diagnostics = append(result.Diagnostics, rehearsal.Diagnostics...).WithoutRepeats()
	}
	result.AddFaults(checkPatterns(result.Images))
	if request.Artifact == nil { // Its diagnostics name no file on this disk.
		result.Diagnostics = request.Settings.Judge(result.Diagnostics, nil)
	}
	return result, p
}

func (r Request) sealsByDefault() bool { return r.Seals && !r.Settings.SealIsSet }

// omitted returns what is never read as input.
func (r Request) omitted() []string {
	return slices.DeleteFunc(slices.Concat(r.Settings.Omit, r.Settings.Objects, []string{r.Settings.Output}), func(path string) bool { return path == "" })
}

func (r *Result) add(result *transform.Result) {
	r.Diagnostics = append(r.Diagnostics, result.Diagnostics...)
	r.Changes, r.Images = append(r.Changes, result.Changes...), append(r.Images, result.Images...)
}

// ServeWorker turns the process into a worker if it was started as one. Call it first in main.
func ServeWorker() { worker.Serve(kustomize.Task, generate.Templates.Task, chart.Task()) }

// Observe works out a job's objects and images, with those that charts render. It lays out and verifies nothing.
func Observe(ctx context.Context, request Request) *Result {
	settings := &request.Settings
	// With a mirror the images are listed anyway, and only to list them would leave releases as they were written.
	settings.ListImages, settings.OmitChanges, settings.VerifyImages = !settings.Images.HasMirror(), false, false
	request.Purpose = Compare
	result, _ := produce(ctx, request)
	return result
}

// TakeInventory works out what a job's input pulls. It has no output. If it is strict, it also has the faults that Run would find.
func TakeInventory(ctx context.Context, request Request) (*Result, inventory.Inventory) {
	request.Settings.Output, request.Settings.ListImages, request.Settings.OmitChanges = "", true, false
	request.Purpose = cmp.Or(request.Purpose, List)
	result, p := produce(ctx, request)
	found := inventoryOf(result, result.prove(ctx, request, p)) // The faults of the proof are about files that are not written here.
	result.Images = found.Images
	return result, found
}

// prove checks that no two images share a name, and compares the output with what a build would give. A failed job gets neither.
func (r *Result) prove(ctx context.Context, request Request, p producer) proof.Outcome {
	if r.Diagnostics.Failed() {
		return proof.Outcome{}
	}
	r.checkCollisions(request.workDir, &imagescan.Collisions{})
	return p.prove(ctx)
}

// checkImages checks, before anything is planned, that the output runs the right images and that the mirror has them.
func (r *Result) checkImages(ctx context.Context, request Request, p producer) {
	proved := r.prove(ctx, request, p)
	if request.Artifact != nil { // Its diagnostics name no file on this disk.
		r.Diagnostics = append(r.Diagnostics, proved.Faults...)
	} else {
		r.AddFaults(proved.Faults)
	}
	switch {
	case request.Settings.VerifyImages && !r.Diagnostics.Failed():
		r.AddFaults(inventoryOf(r, proved).Verify(ctx, request.Settings, request.Environ))
	case r.SeeksGaps():
		r.AddFaults(inventoryOf(r, proved).Unnamed("cannot be copied"))
	}
}

// SeeksGaps reports whether the job is strict, and has no other errors than gaps in the mirror's list. One run then reports all of those.
func (r *Result) SeeksGaps() bool {
	return r.Settings.Strict && !slices.ContainsFunc(r.Diagnostics.Errors(), func(d transform.Diagnostic) bool { return !rules.IsGap(d.Rule) })
}

// AddFaults adds diagnostics that come after those of the transform.
func (r *Result) AddFaults(faults fault.List) {
	r.Diagnostics = append(r.Diagnostics, r.Settings.Judge(faults, nil)...)
}

func inventoryOf(r *Result, proved proof.Outcome) inventory.Inventory {
	return inventory.Of(inventory.Job{Settings: r.Settings, Units: r.Units, Outputs: r.Outputs, Changes: r.Changes, Images: r.Images, Diagnostics: r.Diagnostics}, proved)
}
