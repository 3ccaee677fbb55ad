package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/acl"
	"github.com/fluxcd/pkg/apis/meta"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	fluxsource "github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/sidecar/artifact"
	"github.com/flux-transform/flux-transform/internal/sidecar/cluster"
	"github.com/flux-transform/flux-transform/transform"
)

type fingerprint [sha256.Size]byte

// inputs are what a render is given.
type inputs struct {
	// settings is a hash of the spec, the variables and the last request to reconcile.
	settings fingerprint
	// The rest is about the source's artifact.
	digest, revision, origin string
}

// limitRetry is how long a render that passed a limit is not repeated. It may have been short of CPU time.
const limitRetry = time.Hour

// rendering is a render that has ended. The archive of a good one is in the store.
type rendering struct {
	// inputs, read and observed are all that decided it.
	inputs   inputs
	read     filesRead
	observed observations

	// err is why it failed.
	err error
	// expiry, unless it is zero, is when to render again although no input has changed.
	expiry time.Time

	source    *meta.Artifact
	session   *live.Session
	stored    artifact.Stored
	counts    v1alpha1.Counts
	inventory string
	findings  findings
	// left names the Kustomizations that stay on stock Flux.
	left []string
}

// render returns the render of the present inputs, and puts its findings into the status. A render that has failed comes with its error.
func (a *attempt) render(ctx context.Context) (*rendering, error) {
	from, err := a.sourceArtifact(ctx)
	if err != nil {
		return nil, err
	}
	variables, err := a.variables(ctx)
	if err != nil {
		return nil, err
	}
	request, _ := meta.ReconcileAnnotationValue(a.object.Annotations)
	now := inputs{
		settings: sha256.Sum256(fmt.Appendf(nil, "%s %d %q %#v", a.object.UID, a.object.Generation, request, variables)),
		digest:   from.Digest, revision: from.Revision, origin: originOf(from),
	}

	view := a.cluster.View(ctx, a.key(), a.access())
	defer func() {
		view.Close()
		a.poll = view.Poll()
		if a.object.Spec.Recursive || a.object.Spec.Charts { // In case what it observed has changed while it rendered.
			a.poll = cmp.Or(a.poll, failureInterval)
		}
	}()
	a.mutex.Lock()
	r := a.renderings[a.key()]
	a.mutex.Unlock()
	if r, err = a.carryOver(ctx, r, from, now); err != nil {
		return nil, err
	}
	if cause := a.causeToRender(ctx, r, now, view); cause != "" {
		log.FromContext(ctx).V(1).Info("rendering", "cause", cause, "revision", from.Revision)
		r, err = a.run(ctx, from, variables, view, now)
		if err != nil {
			return nil, err
		}
		a.remember(r)
		if r.err == nil && !a.askAgain(ctx, &r.observed, view) { // Until now, no watch knew whom to wake.
			a.wake(a.key())
		}
	}
	status := &a.object.Status
	status.LastAttemptedRevision, status.Diagnostics, status.Waiting = r.source.Revision, r.findings.diagnostics, r.findings.waiting
	if r.err != nil {
		return r, r.err
	}

	keep := []string{r.stored.Path}
	if status.Artifact != nil {
		keep = append(keep, status.Artifact.Path)
	}
	if err := a.Store.Collect(ownerOf(a.object), keep...); err != nil {
		log.FromContext(ctx).Error(err, "cannot remove old archives")
	}
	return r, nil
}

func (a *attempt) remember(r *rendering) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.renderings[a.key()] = r
}

// causeToRender returns "" if the last render still holds.
func (a *attempt) causeToRender(ctx context.Context, last *rendering, now inputs, view *cluster.View) string {
	switch {
	case last == nil:
		return "there is no render yet"
	case last.inputs != now:
		return "the spec, the source or a variable changed, or a render was requested"
	case !a.askAgain(ctx, &last.observed, view):
		return "something that the render has read in the cluster changed"
	case !last.expiry.IsZero() && !time.Now().Before(last.expiry):
		return "the last render failed, or a release in it did"
	case last.err == nil && !a.Store.Has(last.stored.Path):
		return "the stored archive is missing or damaged"
	default:
		return ""
	}
}

// run returns an error if there was no render. A render's own failure is in the result.
func (a *attempt) run(ctx context.Context, from *meta.Artifact, variables map[string]transform.Variable, view *cluster.View, now inputs) (*rendering, error) {
	request, err := requestOf(a.object, variables, a.Limits)
	if err != nil {
		return nil, err
	}
	request.Workers, request.Artifact.Cluster = a.Workers, view
	around := a.newSupplier(ctx, view)
	request.spec.Installation = around.installation()
	if err := around.serve(&request.Request); err != nil {
		return nil, err
	}
	var result *output
	var stopped error
	var read filesRead
	start := time.Now()
	err = a.useSource(ctx, from, func(files *fluxsource.Source) {
		request.Artifact.Root, request.Artifact.Files = files.Dir(), files
		result, stopped = a.supervise(ctx, request, now)
		if stopped == nil && request.Settings.Builds() && !result.Diagnostics.Failed() { // Without a build, it has read all.
			read = filesReadOf(files)
		}
	})
	if err := cmp.Or(err, stopped); err != nil {
		return nil, err
	}

	a.Gauges.recordRender(a.key(), time.Since(start))
	result.Diagnostics = result.Diagnostics.In(inSpecTerms)
	schemas, session := view.Versions(), result.Live
	around.answers = append(around.answers, func(later *supplier) bool {
		return later.view.Has(schemas) && (session == nil || !session.Differs(later.view))
	})
	r := &rendering{
		inputs: now, read: read, session: session, observed: around.observations,
		source: from, findings: findingsOf(result.Diagnostics), err: failureOf(result.Result, view),
	}
	r.err = cmp.Or(around.failure(), r.err)
	passesLimit := slices.ContainsFunc(result.Diagnostics, func(d transform.Diagnostic) bool { return d.Rule == rules.Limit })
	switch {
	case around.lacksArchive, r.err != nil && (view.Err() != nil || !passesLimit):
		r.expiry = time.Now()
	case r.err != nil, r.findings.hasUnusableChart:
		r.expiry = time.Now().Add(limitRetry)
	}
	if !r.isGood() {
		return r, nil
	}
	r.stored, err = a.Store.Put(ownerOf(a.object), result.Files)
	if err != nil {
		return nil, retried.fail(v1alpha1.PublishFailedReason, "cannot store the artifact: %v", err)
	}
	r.inventory, r.counts, r.left = inventoryOf(result.Objects()), countsOf(result), result.moves.Left
	return r, nil
}

func failureOf(result *job.Result, view *cluster.View) error {
	faults := result.Diagnostics.Errors()
	isFault := func(d transform.Diagnostic) bool { return d.Rule != rules.Waiting }
	switch err := view.Err(); {
	case err != nil && len(faults) == 0:
		return retried.fail(v1alpha1.RenderFailedReason, "%v", err)
	case errors.Is(err, cluster.ErrDenied):
		return retried.fail(acl.AccessDeniedReason, "%s", summary(faults))
	case err != nil:
		return retried.fail(v1alpha1.VariablesUnavailableReason, "%s", summary(faults))
	case slices.ContainsFunc(faults, isFault):
		return stalled.fail(v1alpha1.RenderFailedReason, "%s", summary(faults))
	case len(faults) > 0:
		return awaited.fail(v1alpha1.WaitingForValueReason, "%s", summary(faults))
	default:
		return nil
	}
}

// filesRead is what a render has read of its source. The zero value may be all of it.
type filesRead struct {
	trace *fluxsource.Trace
	sum   fingerprint
}

func filesReadOf(files *fluxsource.Source) filesRead {
	sum, err := files.Trace().Sum(files)
	if err != nil {
		return filesRead{}
	}
	return filesRead{files.Trace(), sum}
}

func (r *rendering) isGood() bool { return r != nil && r.err == nil }

// carryOver returns the last render as one of a new revision, if it is good and has read nothing that differs there.
// Otherwise it returns the last render as it is.
func (a *attempt) carryOver(ctx context.Context, last *rendering, from *meta.Artifact, now inputs) (*rendering, error) {
	if !last.isGood() || last.inputs == now || last.inputs.settings != now.settings {
		return last, nil
	}
	isAlike := last.inputs.digest == now.digest
	if !isAlike && last.read.trace != nil {
		err := a.useSource(ctx, from, func(files *fluxsource.Source) {
			sum, err := last.read.trace.Sum(files)
			isAlike = err == nil && sum == last.read.sum
		})
		if err != nil {
			return nil, err
		}
	}
	if !isAlike {
		return last, nil
	}
	next := *last
	next.inputs, next.source = now, from
	a.remember(&next)
	return &next, nil
}
