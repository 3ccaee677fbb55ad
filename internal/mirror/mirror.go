// Package mirror lists what jobs pull, and copies it to a private registry or into a folder.
package mirror

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/mirror/inventory"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// unusedMirror is the mirror of a job that saves and names none, so that all that could be mirrored is found. No request goes to
// it.
const unusedMirror = "mirror.invalid"

// Copied is the result of filling a mirror or an OCI layout.
type Copied struct {
	report.Report
	// Outcomes has one for each image that was tried.
	Outcomes []registry.Outcome
	// LacksMirror is set if nothing was tried, since a job has nowhere to copy to.
	LacksMirror bool
}

// IsMissing reports whether a job has no mirror, neither in its settings nor in a SourceTransform.
func IsMissing(result *job.Result) bool {
	return !result.Settings.Images.HasMirror() && !slices.ContainsFunc(result.Images, func(image transform.Image) bool { return image.Mirror != "" })
}

// Copy copies what the jobs pull to their mirrors, or, if saveIn is set, into the OCI layout in that folder.
// It copies nothing if an input has a fault.
func Copy(ctx context.Context, host job.Host, jobs []config.Settings, saveIn string, options registry.CopyOptions) Copied {
	var results job.Results
	var pairs []registry.Pair
	var sources []string
	// A pair is copied once, and its failure is reported wherever it is written.
	reporters := map[registry.Pair][]func(error){}
	for _, settings := range jobs {
		if !settings.Images.HasMirror() && saveIn != "" {
			settings.Images.Registry, settings.Images.KeepHost = unusedMirror, true
		}
		result, found := job.TakeInventory(ctx, job.Request{Host: host, Settings: settings, Purpose: job.FillMirror})
		results = append(results, result)
		result.AddFaults(found.Unnamed("is not copied"))
		options.Own = append(options.Own, leftReferences(found.Images)...)
		for _, image := range found.Named() {
			pair := registry.Pair{Source: image.Reference, Destination: image.Mirror}
			if saveIn != "" {
				pair.Destination = ""
			}
			if reporters[pair] == nil {
				pairs, sources = append(pairs, pair), append(sources, pair.Source)
			}
			reporters[pair] = append(reporters[pair], func(err error) {
				faults := failure(image.Place, err)
				found.Excuse(image, faults.Last())
				result.AddFaults(faults)
			})
		}
	}
	results.CheckCollisions()
	if results.Failed() {
		return Copied{Report: results.Report(false)}
	}
	if slices.ContainsFunc(results, IsMissing) {
		return Copied{LacksMirror: true}
	}

	var outcomes []registry.Outcome
	var err error
	options.ReadChart = job.Host{Environ: host.Environ}.NewFetcher(jobs[0]).ReadChart
	if saveIn == "" {
		outcomes = registries(host).Copy(ctx, pairs, options)
	} else {
		outcomes, err = registries(host).Save(ctx, sources, saveIn, options)
	}
	for i, outcome := range outcomes {
		if outcome.Err != nil {
			for _, reportFailure := range reporters[pairs[i]] {
				reportFailure(outcome.Err)
			}
		}
	}
	found := results.Report(false)
	found.Diagnostics = append(found.Diagnostics, layoutFault(saveIn, err)...).WithoutRepeats()
	return Copied{Report: found, Outcomes: outcomes}
}

// leftReferences returns the references that do not move. One of them may be the user's own image in the mirror.
func leftReferences(found []transform.Image) (references []string) {
	for _, image := range found {
		if image.Left != "" && image.Reference != "" {
			references = append(references, image.Reference)
		}
	}
	return references
}

// Load copies what Copy has saved in a folder to a mirror.
func Load(ctx context.Context, host job.Host, settings config.Settings, dir string, options registry.CopyOptions) Copied {
	var faults fault.List
	mirror, _ := images.New(settings.Images) // The settings have been checked.
	outcomes, err := registries(host).Load(ctx, dir, func(source string) (string, error) {
		rewrite := mirror.Rewrite
		if imageref.IsWeb(source) {
			rewrite = mirror.RewriteChart
		}
		destination, err := rewrite(source)
		switch {
		case errors.Is(err, images.ErrSkipped):
			return "", nil
		case errors.Is(err, images.ErrNoMirror), errors.Is(err, images.ErrMirrored):
			faults.Warn(fault.In(dir), rules.ImageLeft, source+" is not loaded: "+err.Error(), "give it a mirror, or %s", advice.Pass("skip-image", ""))
			if settings.Images.StrictImages {
				faults.Last().Severity = transform.SeverityError
			}
			return "", nil
		}
		return destination.String(), err
	}, options)
	for _, outcome := range outcomes {
		if outcome.Err != nil {
			faults = append(faults, failure(fault.In(dir), outcome.Err)...)
		}
	}
	return Copied{Report: report.Report{Diagnostics: settings.Judge(slices.Concat(layoutFault(dir, err), faults), nil)}, Outcomes: outcomes}
}

func layoutFault(dir string, err error) (faults fault.List) {
	if err != nil {
		faults.Error(fault.In(dir), rules.Copy, "cannot use the folder: "+err.Error(), "name one that %s has written, or a new one to save in", advice.Command("copy", "save"))
	}
	return faults
}

// failure words an error of a copy, with the fix for its kind.
func failure(place transform.Place, err error) (faults fault.List) {
	fail := func(fix string, terms ...advice.Term) {
		faults.Error(place, rules.Copy, "cannot copy: "+err.Error(), fix, terms...)
	}
	failed, _ := errors.AsType[*network.Error](err)
	switch network.KindOf(err) {
	case network.NotFound:
		fail("correct the reference, or %s for it", advice.Pass("skip-image", ""))
	case network.NoRepository:
		_, name, _ := strings.Cut(failed.Subject, "/")
		fail("this registry does not create a repository on a push, so create " + name + " first; in Amazon ECR, run `aws ecr create-repository --repository-name " +
			name + "`, or add a repository creation template for CREATE_ON_PUSH")
	case network.NotAllowed:
		if imageref.IsWeb(failed.Subject) {
			fail("log in with `helm repo add --username`, and the same URL")
		} else {
			fail(inventory.FixLogin)
		}
	case network.Unreachable:
		fail(inventory.FixNetwork)
	case network.TagTaken:
		fail("%s if the mirror's tag is to follow its origin", advice.Pass("move-tags", ""))
	case network.OwnTag:
		fail("the input also names this repository directly, so its images may be your own: keep the origin apart with %s or %s; if it is only a copy, write the origin's name everywhere",
			advice.Option("keep-host", ""), advice.Option("mirror", ""))
	case network.TwoSources:
		fail("keep the origins apart with %s or %s", advice.Option("keep-host", ""), advice.Option("mirror", ""))
	default:
		fail("")
	}
	return faults
}

// List finds what a job's input pulls. It has no output. With wantsPairs, it warns of each image that has no full name.
func List(ctx context.Context, request job.Request, wantsPairs bool) *job.Result {
	if wantsPairs {
		request.Purpose = job.FillMirror
	}
	result, found := job.TakeInventory(ctx, request)
	result.Outside = found.Outside()
	switch {
	case result.Diagnostics.Failed() && !result.SeeksGaps():
	case request.Settings.VerifyImages && !result.Diagnostics.Failed():
		result.AddFaults(found.Verify(ctx, request.Settings, request.Environ))
	case wantsPairs:
		result.AddFaults(append(found.Unnamed("has no pair"), unpaired(found)...))
	case request.Settings.Strict:
		result.AddFaults(found.Unnamed("has no pair"))
	default:
		result.AddFaults(found.Faults)
	}
	return result
}

// unpaired warns of each chart of an HTTP repository, which no other program could copy by a pair.
func unpaired(found inventory.Inventory) (faults fault.List) {
	for _, image := range found.Named() {
		if imageref.IsWeb(image.Reference) {
			faults.Warn(image.Place, rules.ImageNotListed, "the chart "+image.Reference+" has no pair, since it is in no registry", "publish it with %s", advice.Command("copy", ""))
		}
	}
	return faults
}

func registries(host job.Host) *registry.Client {
	return registry.NewClient(network.Options{Environ: host.Environ})
}
