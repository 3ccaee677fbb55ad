// Package kustomize runs kustomize as Flux does, and remembers where each value came from.
//
// kustomize drops the author's quotes and tags, which the transform needs. So
// the output is written anew, each placeholder in the style of its source. The
// source is found by the scalar's text. Where sources spell that text differently,
// a second build, with a mark inside each, tells which one won. The first
// build alone decides all content, since marks change hashes.
//
// kustomize itself runs in a worker process, and asks this one for every file.
package kustomize

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Builder runs builds, which never write to a source or leave it. It is safe for concurrent use.
type Builder struct {
	Workers *worker.Pool
	Limits  transform.Limits
	// AllowRemote lets kustomize fetch what a kustomization names by URL.
	AllowRemote bool
	// Omit lists absolute paths that a folder without a kustomization does not take in.
	Omit []string
	// Output is the absolute path of the folder that the result will replace, so no build may read from it.
	Output string
	// Base is the absolute path of the folder that files are named from.
	Base string
	// ReplacesArtifact is set if Flux will apply the result in place of the source. Then
	// a folder without a kustomization also takes in links, which Flux would not pack.
	ReplacesArtifact bool
}

// Request is one build.
type Request struct {
	Source *source.Source
	// Dir is the name of the folder to build.
	Dir string
	// Flux, if set, adds the build fields of a Flux Kustomization.
	Flux *Flux
	// Substitutes is set if the quotes around placeholders will matter.
	Substitutes bool
	// Remote, if set, is asked for each remote resource. It is called concurrently.
	Remote func(ctx context.Context, url string) (Base, error)
	// Secrets are kept out of kustomize's messages.
	Secrets secret.Values
}

// Flux is a Flux Kustomization.
type Flux struct {
	Object *yamledit.Node
	// Locate returns where a node of Object was written; for a block scalar, where its text starts.
	Locate func(*yamledit.Node) transform.Place
}

func (f *Flux) spec() *yamledit.Node {
	if f == nil {
		return nil
	}
	return f.Object.Get("spec")
}

// Build runs kustomize. It returns nil if there is an error among the faults.
func (b *Builder) Build(ctx context.Context, request Request) (*Built, fault.List) {
	files := newDisk(b, request)
	v, dir := files.newView(nil), files.path(request.Dir)
	place := sync.OnceValue(func() transform.Place {
		if path := request.Flux.spec().Get("path"); path != nil {
			return request.Flux.Locate(path)
		}
		return fault.In(files.name(dir))
	})
	top, ok := v.checkPath(dir, place)
	if ok && !top.IsDir {
		v.faults.Error(place(), rules.BuildPath, files.name(dir)+" is a file, and a build takes a folder", "name its folder, or use %s", advice.Command("render", ""))
	}
	if v.faults.Failed() {
		return nil, v.faults
	}
	dir = files.path(top.Name)
	objects, err := v.run(ctx, dir)
	if err != nil {
		if !v.faults.Killed(place(), "the build of "+files.name(dir), err, b.Limits) {
			v.explain(ctx, err, place())
		}
		return nil, v.faults
	}
	built := &Built{Objects: objects, inputs: v.inputs, fallback: place, origins: map[*yamledit.Node]origin{}}
	if request.Substitutes {
		built.trace(func(m marks) []*yamledit.Node {
			marked, err := files.newView(m).run(ctx, dir) // If marks break the build, the likeliest source is taken.
			v.faults.Killed(place(), "the build of "+files.name(dir), err, b.Limits)
			return marked
		}, &v.faults)
	}
	return built, v.faults
}

// run builds a folder once.
func (v *view) run(ctx context.Context, dir string) ([]*yamledit.Node, error) {
	if err := v.generate(ctx, dir); err != nil {
		return nil, err
	}
	encoded, err := v.kustomize(ctx, dir)
	if err == nil && v.faults.Failed() {
		err = errReported
	}
	objects := make([]*yamledit.Node, len(encoded))
	for i := 0; i < len(objects) && err == nil; i++ {
		objects[i], err = yamledit.FromJSON(encoded[i])
	}
	if err != nil {
		return nil, err
	}
	return objects, nil
}

// input is text that goes into builds: a file, or a patch of a Flux Kustomization.
type input struct {
	// number is unique among the inputs of a build.
	number int
	name   string
	data   []byte
	text   string
	limits yamledit.Limits
	// isYAML is false for a file that only a generator has read.
	isYAML, isKustomization bool
	// start is set for text that is only a part of a file. Each line is indented as the first.
	start func() transform.Place

	// These are filled on first use.
	lines    []string
	roots    []*yamledit.Node
	parseErr error
	scalars  map[string][]origin
}

// origin is a scalar of a source.
type origin struct {
	input *input
	node  *yamledit.Node
}

func (s *input) place(at yamledit.Position) transform.Place {
	if s.start == nil {
		return fault.At(s.name, at)
	}
	start := s.start()
	return fault.At(start.File, yamledit.Position{Line: start.Line + at.Line - 1, Column: start.Column + at.Column - 1})
}

func (s *input) placeOf(n *yamledit.Node) transform.Place {
	place := s.place(n.Position())
	place.Field = n.Path(nil)
	return place
}

// find returns the scalars that have a value. A whole file counts as one, as it does to a generator.
func (s *input) find(value string) []origin {
	if value == s.text {
		return []origin{{s, yamledit.ParseText(yamledit.Source{Text: s.text, Line: 1}, s.limits).Root}}
	}
	if !s.isYAML || s.scalars == nil && strings.Contains(value, "${") && !strings.Contains(s.text, "${") {
		return nil
	}
	return s.index()[value]
}

// documents returns the roots of the valid documents. They must not be changed.
func (s *input) documents() []*yamledit.Node {
	if !s.isYAML || s.roots != nil || s.parseErr != nil {
		return s.roots
	}
	for root, err := range yamledit.ParseAll(s.text, s.limits) {
		s.parseErr = cmp.Or(s.parseErr, err)
		if err == nil {
			s.roots = append(s.roots, root)
		}
	}
	return s.roots
}

func (s *input) index() map[string][]origin {
	if s.scalars == nil && s.isYAML {
		s.scalars = map[string][]origin{}
		// Nothing is changed, so there is no fault in writing; those in reading are reported by the build.
		_, _ = s.edit(new(0), func(n *yamledit.Node) { s.scalars[n.Value] = append(s.scalars[n.Value], origin{s, n}) })
	}
	return s.scalars
}
