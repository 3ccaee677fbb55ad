// Package fault makes the diagnostics of the packages around the library, so
// that every front end reports one sort of value.
package fault

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// List collects diagnostics.
type List []transform.Diagnostic

// Error adds a diagnostic that fails the run. With terms, fix is a format for them.
func (l *List) Error(place transform.Place, rule, message, fix string, terms ...advice.Term) {
	d := transform.Diagnostic{Place: place, Severity: transform.SeverityError, Rule: rule, Message: message}
	SetFix(&d, fix, terms...)
	*l = append(*l, d)
}

// SetFix replaces the fix of a diagnostic. With terms, fix is a format for them.
func SetFix(d *transform.Diagnostic, fix string, terms ...advice.Term) {
	d.Fix = advice.Set(d, fix, terms...)
}

// Warn is Error for a diagnostic that does not fail the run.
func (l *List) Warn(place transform.Place, rule, message, fix string, terms ...advice.Term) {
	l.Error(place, rule, message, fix, terms...)
	l.Last().Severity = transform.SeverityWarning
}

// Last returns the diagnostic that was added last, for its other fields to be set.
func (l List) Last() *transform.Diagnostic { return &l[len(l)-1] }

// In returns a new list whose fixes name options and commands as one front end does.
func (l List) In(wording advice.Wording) List {
	worded := slices.Clone(l)
	for i, d := range worded {
		if a := advice.Of(&d); a != nil {
			worded[i].Fix = a.In(wording)
		}
	}
	return worded
}

// Unreadable adds an error for a file that the system would not give.
func (l *List) Unreadable(name string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	l.Error(In(name), rules.Unreadable, "cannot read it: "+err.Error(), "check the path and its permissions")
}

// Syntax adds an error of yamledit.Parse.
func (l *List) Syntax(name string, err error) {
	place := In(name)
	if located, ok := errors.AsType[*yamledit.Error](err); ok {
		place, err = At(name, located.Position), located.Cause
	}
	l.Error(place, rules.Syntax, "invalid YAML: "+err.Error(), "check the indentation, quotes and brackets here and just above")
}

// Failed reports whether any diagnostic is an error.
func (l List) Failed() bool {
	return slices.ContainsFunc(l, func(d transform.Diagnostic) bool { return d.Severity == transform.SeverityError })
}

// Errors returns a new list of the diagnostics that are errors.
func (l List) Errors() List {
	return slices.DeleteFunc(slices.Clone(l), func(d transform.Diagnostic) bool { return d.Severity != transform.SeverityError })
}

// Escalate makes an error of each diagnostic whose rule is chosen.
func (l List) Escalate(isChosen func(rule string) bool) {
	for i, d := range l {
		if isChosen(d.Rule) {
			l[i].Severity = transform.SeverityError
		}
	}
}

// WithoutRepeats returns l with one of each diagnostic. Builds that share a file find its faults again.
func (l List) WithoutRepeats() List {
	seen := map[string]bool{}
	return slices.DeleteFunc(l, func(d transform.Diagnostic) bool {
		repeated := seen[d.Error()]
		seen[d.Error()] = true
		return repeated
	})
}

// In returns the place of a whole file.
func In(name string) transform.Place { return transform.Place{File: filepath.ToSlash(name)} }

// At returns a place in a file.
func At(name string, position yamledit.Position) transform.Place {
	return transform.Place{File: filepath.ToSlash(name), Line: position.Line, Column: position.Column}
}

// Interrupted adds the error for work that ctx has ended.
func (l *List) Interrupted(ctx context.Context) {
	l.Error(transform.Place{}, rules.Interrupted, "the run was stopped: "+context.Cause(ctx).Error(), "")
}

// Transform runs the library. Options that it refuses, and the end of ctx, become diagnostics too.
func Transform(ctx context.Context, files []transform.File, options transform.Options) *transform.Result {
	var faults List
	transformer, err := transform.New(options)
	if err != nil {
		faults.Error(transform.Place{}, rules.Config, err.Error(), "")
		return &transform.Result{Diagnostics: faults}
	}
	result, err := transformer.FilesContext(ctx, files)
	if err != nil {
		faults.Interrupted(ctx)
		return &transform.Result{Diagnostics: faults}
	}
	return result
}

// WorkerLimits returns the limits of one build as a worker takes them.
func WorkerLimits(limits transform.Limits) worker.Limits {
	limits = limits.WithDefaults()
	const century = 100 * 365 * 24 * time.Hour // Far more would overflow.
	return worker.Limits{Time: min(time.Duration(limits.BuildSeconds), century/time.Second) * time.Second, Memory: limits.BuildMemory}
}

// Killed adds an error if err says that a worker was killed at a limit, and reports whether it does.
// subject names the work, as in "the build of apps".
func (l *List) Killed(place transform.Place, subject string, err error, limits transform.Limits) bool {
	limits = limits.WithDefaults()
	switch {
	case errors.Is(err, worker.ErrTime):
		l.PastLimit(place, subject+" "+worker.ErrTime.Error(), "buildSeconds", limits.BuildSeconds)
	case errors.Is(err, worker.ErrMemory):
		l.PastLimit(place, subject+" "+worker.ErrMemory.Error(), "buildMemory", limits.BuildMemory)
	default:
		return false
	}
	return true
}

// PastLimit adds an error for something that has passed the limit of a name.
func (l *List) PastLimit(place transform.Place, what, name string, limit int) {
	message, fix, term := rules.PastLimit(what, name, limit)
	l.Error(place, rules.Limit, message, fix, term)
}
