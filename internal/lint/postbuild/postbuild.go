// Package postbuild finds the places where Flux's own postBuild fails, or gives
// another value than the author meant. What was meant is what the transform gives.
package postbuild

import (
	"cmp"
	"context"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

type linter struct {
	*walk.Unit
	findings fault.List
	// settled holds the scalars that need no comparison: they have a finding, or a value that is not in Git.
	settled map[*yamledit.Node]bool
}

// Findings returns the findings of one build.
func Findings(ctx context.Context, unit *walk.Unit) fault.List {
	if unit.Built == nil {
		return nil
	}
	l := &linter{Unit: unit, settled: map[*yamledit.Node]bool{}}
	var scalars []*yamledit.Node
	for _, object := range unit.Built.Objects {
		switch {
		case kube.IsEncrypted(object):
			continue
		case kube.OptsOut(object, kube.NoSubstitution):
			l.checkUnsubstituted(object, "the object opts out of substitution", "remove the opt-out, or write the value in")
			continue
		case !unit.Variables.Substitutes:
			if unit.Folder != "" && !unit.Variables.IsPartial() {
				l.checkUnsubstituted(object, "there are no variables"+l.context(), "give the Kustomization a postBuild with at least one variable")
			}
			continue
		}
		l.checkEncoded(object)
		for n := range object.Scalars() {
			if placeholder.Present(n.Value) {
				scalars = append(scalars, n)
				l.checkPlaceholders(n)
			}
		}
	}
	l.compareAll(ctx, scalars)
	slices.SortStableFunc(l.findings, func(a, b transform.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return l.findings
}

// Differences is Findings without the faults that Flux and the transform share.
func Differences(ctx context.Context, unit *walk.Unit) fault.List {
	return slices.DeleteFunc(Findings(ctx, unit), func(d transform.Diagnostic) bool { return d.Rule == rules.Hidden })
}

func (l *linter) compareAll(ctx context.Context, scalars []*yamledit.Node) {
	if len(scalars) == 0 {
		return
	}
	meant := map[*yamledit.Node]*yamledit.Node{}
	for i, object := range l.meant(ctx) {
		meant[l.Built.Objects[i]] = object
	}
	for _, n := range scalars {
		if object := meant[n.Root()]; object != nil && !l.settled[n] {
			transformed, _ := n.Counterpart(object) // Substitution changes no collection that was there before it.
			l.compare(n, transformed)
		}
	}
}

// meant transforms the build. Where that fails Flux does no better, so each
// error is a finding, and the rest is transformed without its scalar.
func (l *linter) meant(ctx context.Context) []*yamledit.Node {
	options := transform.Options{Variables: l.Options.Variables, Schemas: l.Options.Schemas, Limits: l.Options.Limits, Always: true}
	hooks.Of(&options).Values = hooks.Of(&l.Options).Values
	if l.Options.Undefined == transform.UndefinedEmpty {
		options.Undefined = transform.UndefinedEmpty
	}
	for {
		text, before := l.Built.TextWithout(l.settled), len(l.settled)
		result := fault.Transform(ctx, kustomize.AsFiles(text), options)
		if result.Err() == nil {
			return yamledit.Roots(string(result.Files[0].Data), yamledit.NoLimits())
		}
		finder := l.Built.NewFinder(text)
		for _, d := range fault.List(result.Diagnostics).Errors() {
			if n, _ := finder.Find(d.Place); n != nil {
				l.settled[n] = true
			}
		}
		l.Built.Relocate(text, result)
		l.findings = append(l.findings, fault.List(result.Diagnostics).Errors()...)
		if len(l.settled) == before {
			return nil
		}
	}
}

func (l *linter) report(n *yamledit.Node, offset int, rule, message, fix string) {
	place := l.Built.Locate(n, offset)
	place.Object, place.Field = kube.Name(n.Root()), n.Path(nil)
	l.findings.Error(place, rule, message, fix)
	l.findings.Last().Source = l.Built.SourceLine(place)
}
