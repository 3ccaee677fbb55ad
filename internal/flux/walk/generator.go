package walk

import (
	"cmp"
	"context"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/generate"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// makeGenerator does what source-watcher does with an ArtifactGenerator.
func (v *view) makeGenerator(ctx context.Context) {
	o := v.settled("sources", "artifacts", "pathPattern")
	if o == nil {
		return
	}
	v.Object = o
	for _, entry := range o.Spec("artifacts").Items() {
		v.promises = append(v.promises, v.here(named(artifactKind, o.key.Namespace, entry.Get("name").Text())))
	}
	sources := map[string]*source.Source{}
	for _, entry := range o.Spec("sources").Items() {
		files := v.source(ctx, entry)
		if files == nil {
			return
		}
		sources[entry.Get("alias").Text()] = files
	}
	artifacts, failure := generate.Artifacts(ctx, o.Spec(), sources, v.walk.options.Limits)
	v.report(failure)
	for _, artifact := range artifacts {
		v.giveArtifact(artifact.Name, artifact.Files, artifact.Entry)
	}
}

// report adds a fault in v's object, which may be nil, and reports whether there is one.
func (v *view) report(failure *generate.Fault) bool {
	switch {
	case failure == nil:
		return false
	case failure.Limit != nil:
		v.Faults = append(v.Faults, failure.Limit[0])
		v.Faults.Last().Place = v.Object.Place(failure.At)
	default:
		v.Faults.Error(v.Object.Place(failure.At), rules.Generator, v.Secrets.Redact(failure.Message), failure.Fix)
	}
	return true
}

// giveArtifact gives an ExternalArtifact beside v's object, which a field of that has made.
func (v *view) giveArtifact(name string, files *source.Source, madeBy *yamledit.Node) {
	owner := v.Object
	o := &Object{key: v.here(named(artifactKind, owner.key.Namespace, name)), files: files, state: state{files: files}}
	o.locate = func(*yamledit.Node) transform.Place { return owner.Place(madeBy) }
	v.give(o)
}

// checkArtifacts reports two makers of one artifact, and those that each wait for the other's.
func (w *walk) checkArtifacts(tasks []*task) {
	promisers := map[key]*task{}
	for _, t := range tasks {
		for _, k := range t.last.promises {
			if kindOf(k.Ref) == artifactKind && !t.unit.IsKustomization() {
				promisers[k] = t
			}
		}
		for _, o := range t.unit.gives {
			if other := w.find(o.key); o.files != nil && other != o && other.files != nil {
				t.unit.Faults.Error(o.locate(nil), rules.Generator, phrase(o.Ref())+" is also made at "+other.locate(nil).Position(), "rename one")
			}
		}
	}
	edges := func(t *task) (edges []edge) {
		for _, k := range t.last.lacks {
			edges = append(edges, edge{promisers[k], cmp.Or(t.object.Spec("sources"), t.object.Spec("sourceRef"))})
		}
		return edges
	}
	findCycles(tasks, edges, func(t *task, at *yamledit.Node, cycle string) {
		t.unit.Faults.Error(t.object.Place(at), rules.Generator, "the artifacts are made from each other in a cycle: "+cycle, "give one of them another source")
	})
}
