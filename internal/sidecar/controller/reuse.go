package controller

import (
	"context"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/flux-transform/flux-transform/internal/job"
)

// filesRead is what a render has read of its source. The zero value may be all of it.
type filesRead struct {
	trace *job.Trace
	sum   fingerprint
}

func filesReadOf(files *job.Files) filesRead {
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
		err := a.useSource(ctx, from, func(files *job.Files) {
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
