package kustomize

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

func TestABuildIsReusedOnlyIfAllThatItReadIsTheSame(t *testing.T) {
	const (
		spec    = "{spec: {components: [../optional], ignoreMissingComponents: true}}"
		archive = "-- app/a.yaml --\n" + objectHead + "-- app/sub/kustomization.yaml --\nresources: [../../base]\n" +
			"-- base/kustomization.yaml --\nconfigMapGenerator: [{name: c, files: [data.txt]}]\n-- base/data.txt --\none\n-- other/b.yaml --\n"
	)
	pool := worker.NewPool(1)
	t.Cleanup(pool.Close)
	build := func(archive string, sharing Sharing, change func(*Builder, *Request)) *Built {
		root := tree.Resolve(testkit.WriteTree(t, archive))
		files, err := source.Open(root, source.Packing{})
		if err != nil {
			t.Fatal(err)
		}
		builder := &Builder{Workers: pool, Base: root, Sharing: sharing}
		request := Request{Source: files, Dir: "app", Flux: &Flux{yamledit.FirstRoot(spec), func(*yamledit.Node) transform.Place { return transform.Place{} }}}
		if change != nil {
			change(builder, &request)
		}
		built, _ := builder.Build(t.Context(), request)
		return built
	}
	builds := &Builds{}
	head := build(archive, Sharing{Record: builds}, nil)
	if head == nil {
		t.Fatal("the head does not build")
	}
	if build(archive+"changed\n", Sharing{Reuse: builds}, nil) != head {
		t.Error("a file that the build does not read keeps it from being reused")
	}
	for name, c := range map[string]struct {
		archive string
		change  func(*Builder, *Request)
	}{
		"a generator's file, of the same size": {archive: strings.Replace(archive, "one\n", "two\n", 1)},
		"a new file in a listed folder":        {archive: archive + "-- app/new.yaml --\n"},
		"a file that is gone":                  {archive: strings.Replace(archive, "app/a.yaml", "other/a.yaml", 1)},
		"a component that was missing":         {archive: archive + "-- optional/kustomization.yaml --\nkind: Component\nnamePrefix: a-\n"},
		"a second kustomization":               {archive: archive + "-- base/kustomization.yml --\n"},
		"a pattern that ignores a file":        {archive: archive + "-- .sourceignore --\na.yaml\n"},
		"a file that is omitted":               {archive, func(b *Builder, _ *Request) { b.Omit = []string{filepath.Join(b.Base, "app", "a.yaml")} }},
		"an input in the output":               {archive, func(b *Builder, _ *Request) { b.Output = filepath.Join(b.Base, "base") }},
		"a setting":                            {archive, func(b *Builder, _ *Request) { b.Limits.Files = 2 }},
		"the folder":                           {archive, func(_ *Builder, r *Request) { r.Dir = "base" }},
		"substitution":                         {archive, func(_ *Builder, r *Request) { r.Substitutes = true }},
		"the Flux Kustomization":               {archive, func(_ *Builder, r *Request) { r.Flux.Object = yamledit.FirstRoot("{spec: {namePrefix: a-}}") }},
	} {
		if build(c.archive, Sharing{Reuse: builds}, c.change) == head {
			t.Errorf("the build is reused despite %s", name)
		}
	}
	mayFetch := func(b *Builder, _ *Request) { b.AllowRemote = true }
	if first := build(archive, Sharing{Record: builds}, mayFetch); first == build(archive, Sharing{Reuse: builds}, mayFetch) {
		t.Error("a build that may fetch is reused")
	}
}
