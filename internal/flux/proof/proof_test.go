package proof

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestCompare(t *testing.T) {
	const (
		pod       = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\n"
		generated = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c-%[1]s}\n---\n" + pod + "spec: {volume: c-%[1]s}"
		flux      = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: k}\nspec: {images: [{%s}]}"
	)
	for name, c := range map[string]struct{ built, rendered, want string }{
		"another order":        {pod + "spec: {a: 1, b: 2}", pod + `spec: {b: "2", a: 1}`, ""},
		"another value":        {pod + "spec: {a: [x, a:1]}", pod + "spec: {a: [x, a:2]}", `"a:2" in place of "a:1" for Pod/p spec.a[1]`},
		"an item more":         {pod + "spec: {a: []}", pod + "spec: {a: [x]}", `"x" in place of nothing for Pod/p spec.a[0]`},
		"a field less":         {pod + "spec: {a: x}", pod + "spec: {}", `nothing in place of "x" for Pod/p spec.a`},
		"an object less":       {pod, "", `nothing in place of "Pod/p" for Pod/p`},
		"an object more":       {"", pod, `"Pod/p" in place of nothing for Pod/p`},
		"a generator's hash":   {fmt.Sprintf(generated, "2222222222"), fmt.Sprintf(generated, "4444444444"), ""},
		"a tag like a hash":    {pod + "a: v-2222222222", pod + "a: v-4444444444", `"v-4444444444" in place of "v-2222222222" for Pod/p a`},
		"a child's selector":   {fmt.Sprintf(flux, "name: a"), fmt.Sprintf(flux, "name: b"), ""},
		"a child's other name": {fmt.Sprintf(flux, "newName: a"), fmt.Sprintf(flux, "newName: b"), `"b" in place of "a" for Kustomization/k spec.images[0].newName`},
	} {
		built := yamledit.Roots(c.built, yamledit.NoLimits())
		var got []string
		for _, d := range compare(built, yamledit.Roots(c.rendered, yamledit.NoLimits()), built) {
			got = append(got, d.describe(false))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestASpecPathMeansTheHighestFolderThatEndsInIt(t *testing.T) {
	p := &prover{}
	for _, name := range []string{"apps/web/apps/a.yaml", "apps/b.yaml"} {
		entry := tree.Entry{Path: "repo/deploy/" + name}
		entry.Name = name
		p.entries = append(p.entries, entry)
	}
	folders := p.indexFolders()
	for specPath, want := range map[string]string{
		".": ".", "deploy": ".", "apps": "apps", "deploy/apps": "apps", "web/apps": "apps/web/apps", "pps": "", "repo": "", "apps/b.yaml": "",
	} {
		if got := folders[specPath]; got != want {
			t.Errorf("%s: got %q, want %q", specPath, got, want)
		}
	}
}
