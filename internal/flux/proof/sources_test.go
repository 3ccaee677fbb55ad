package proof

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

func TestWhichSourceIsNotTheTree(t *testing.T) {
	reads := func(name, path string) string {
		return fmt.Sprintf("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {path: %s, sourceRef: {kind: GitRepository, name: %s}}}", path, name)
	}
	at := func(name, url string) string {
		return fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: %s}, spec: {url: %s}}", name, url)
	}
	bootstrap := []string{reads("flux-system", "."), at("flux-system", "r.git")}
	for name, c := range map[string]struct {
		objects   []string
		isForeign bool
	}{
		"nothing tells":               {[]string{reads("s", "."), reads("other", "absent")}, false},
		"its path is here":            {[]string{reads("s", "apps"), reads("s", "absent"), reads("other", "apps")}, false},
		"only another's path is here": {[]string{reads("s", "."), reads("other", "apps")}, true},
		"it has no URL, and fits":     {append(bootstrap, reads("s", "apps")), false},
		"it has the bootstrap's URL":  {append(bootstrap, reads("s", "."), at("s", "r/")), false},
		"it has another URL":          {append(bootstrap, reads("s", "apps"), at("s", "other")), true},
	} {
		entry := tree.Entry{Path: "apps/flux.yaml"}
		entry.Name, entry.Text = entry.Path, strings.Join(c.objects, "\n---\n")
		p := newProver(t.Context(), nil, []tree.Entry{entry}, transform.Options{})
		if got := p.sources().isForeign(yamledit.FirstRoot("{kind: GitRepository, name: s}")); got != c.isForeign {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
