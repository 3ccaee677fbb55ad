package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/transform"
)

// changePoll is how often a render under way looks at its object in the cache.
const changePoll = 200 * time.Millisecond

var errSuperseded = errors.New("the object was changed or deleted during its render")

// supervise runs a job. It stops it, and returns why, if the object changes or if it is slow and gets no slot.
func (a *attempt) supervise(ctx context.Context, request task, given inputs) (*output, error) {
	c, revision, hasSlot := claim{a.key(), given}, given.revision, false
	defer func() {
		if hasSlot {
			a.slow.release()
		}
	}()
	takeSlot := func() error {
		hasSlot = a.slow.take(c)
		a.isQueued = !hasSlot
		if !hasSlot {
			return awaited.fail(meta.ProgressingReason, "revision %s is slow to render, and waits for other slow renders to end", revision)
		}
		a.markSlow(ctx, revision)
		return nil
	}
	if a.slow.isQueued(c) {
		if err := takeSlot(); err != nil {
			return nil, err
		}
	}

	jobCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan *output)
	go func() { done <- runInTime(jobCtx, request) }()
	slow, poll := time.After(a.SlowAfter), time.Tick(changePoll)
	var stopped error
	for stopped == nil {
		select {
		case result := <-done:
			return result, ctx.Err()
		case <-slow:
			if !hasSlot {
				stopped = takeSlot()
			}
		case <-poll:
			stopped = a.checkUnchanged(ctx)
		}
	}
	cancel()
	<-done
	return nil, stopped
}

// runInTime applies buildSeconds to the whole job, since a transform can take long too.
func runInTime(ctx context.Context, request task) *output {
	limits := request.Settings.Limits
	ctx, cancel := context.WithTimeoutCause(ctx, fault.WorkerLimits(limits).Time, worker.ErrTime)
	defer cancel()
	// controller-runtime recovers only from a panic in its own goroutine.
	result, err := worker.Recovering(func() (*output, error) {
		result, moves := job.RunSpec(ctx, request.Request, request.spec)
		return &output{result, moves}, nil
	})
	if err != nil {
		result = &output{Result: &job.Result{}}
		result.Diagnostics.Error(transform.Place{}, rules.Internal, "the render crashed", "report it as a bug")
	}
	if errors.Is(context.Cause(ctx), worker.ErrTime) && result.Diagnostics.Failed() {
		subject := "the render"
		if request.Settings.Builds() {
			subject = "the build of " + cmp.Or(request.Artifact.Build.Get("path").Text(), ".")
		}
		result = &output{Result: &job.Result{}}
		result.Diagnostics.Killed(transform.Place{}, subject, worker.ErrTime, limits)
	}
	return result
}

// checkUnchanged returns errSuperseded if the object has been changed, suspended or deleted, all of which raise its generation.
func (a *attempt) checkUnchanged(ctx context.Context) error {
	var current v1alpha1.SourceTransform
	err := a.client.Get(ctx, a.key(), &current)
	if apierrors.IsNotFound(err) || err == nil && (current.UID != a.object.UID || current.Generation > a.object.Generation) {
		return errSuperseded
	}
	return nil
}

// markSlow keeps an earlier Ready from speaking for a render that has not ended.
func (a *attempt) markSlow(ctx context.Context, revision string) {
	if !a.isLeader || a.object.Spec.Suspend {
		return
	}
	conditions.MarkReconciling(a.object, meta.ProgressingReason, "rendering revision %s", revision)
	conditions.MarkUnknown(a.object, meta.ReadyCondition, meta.ProgressingReason, "rendering revision %s", revision)
	if err := a.saveStatus(ctx); err != nil {
		log.FromContext(ctx).Error(err, "cannot record that the render is slow")
	}
}

// slots bound the number of slow renders, so that others are never held up for long.
// Objects get a slot in the order in which they asked.
type slots struct {
	wake func(types.NamespacedName)

	mutex sync.Mutex
	free  int
	queue []claim
}

// claim is an object that waits for a slot, with the inputs that proved slow.
type claim struct {
	key    types.NamespacedName
	inputs inputs
}

// isQueued reports whether these very inputs wait. Others may be quick, and deserve a try.
func (s *slots) isQueued(c claim) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Contains(s.queue, c)
}

// take returns false if the object must wait. It is woken when its turn comes.
func (s *slots) take(c claim) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	i := s.placeOf(c.key)
	if i < 0 {
		i, s.queue = len(s.queue), append(s.queue, c)
	}
	if i >= s.free {
		s.queue[i] = c
		return false
	}
	s.queue, s.free = slices.Delete(s.queue, i, i+1), s.free-1
	return true
}

// release gives back a slot that was taken.
func (s *slots) release() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.free++
	s.wakeFirst()
}

// leave gives up an object's place in the queue, if it has one.
func (s *slots) leave(key types.NamespacedName) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if i := s.placeOf(key); i >= 0 {
		s.queue = slices.Delete(s.queue, i, i+1)
		s.wakeFirst()
	}
}

func (s *slots) placeOf(key types.NamespacedName) int {
	return slices.IndexFunc(s.queue, func(c claim) bool { return c.key == key })
}

func (s *slots) wakeFirst() {
	for _, c := range s.queue[:min(s.free, len(s.queue))] {
		s.wake(c.key)
	}
}
