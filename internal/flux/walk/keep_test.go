package walk

import (
	"testing"
	"testing/fstest"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestASkippedReleaseKeepsTheSourceOfItsRewrite(t *testing.T) {
	release := func(chart string) string {
		return "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {chartRef: {kind: OCIRepository, name: " + chart + "}}}\n"
	}
	repository := func(name string) string {
		return "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: " + name + "}}\n"
	}
	u := &Unit{Object: document{root: yamledit.FirstRoot(release("web"))}.in(""), Parent: &Unit{}}
	for name, want := range map[string]string{"web": "", "web-copy": repository("web-copy")} {
		rewritten := withMark(release(name), u.Object)
		w := &walk{previous: readPrevious(fstest.MapFS{
			"other/parent/manifests.yaml": {Data: []byte(repository("web") + rewritten + repository("web-copy"))},
		})}
		old, chartSource := w.rewriteOf(u)
		if old.text != rewritten || chartSource != want {
			t.Errorf("%s: got the release %q and the source %q", name, old.text, chartSource)
		}
	}
}
