//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// TestSourcesHoldWhatTheControllersPack applies one repository through sources with each feature,
// and expects the objects that build --recursive gives.
func TestSourcesHoldWhatTheControllersPack(t *testing.T) {
	w := newNamespace(t)
	object := func(name string) string { return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}\n" }
	another := func(name string, files map[string]string) (*repository, string) {
		r := &repository{w, inScratch("git", w.namespace+"-"+name)}
		run(w, "", "git", "init", "--quiet", "--initial-branch=main", r.dir)
		r.save(files)
		return r, gitServer.URL + "/" + filepath.Base(r.dir) + "/.git"
	}
	other, otherURL := another("other", map[string]string{
		"base/included.yaml": object("included"), "base/draft.yaml": object("included-draft"), "base/hidden.yaml": object("included-hidden"), ".sourceignore": "hidden.yaml\n",
	})
	own, url := another("own", map[string]string{
		"app/plain.yaml": object("plain"), "app/draft.yaml": object("draft"), "app/cloudbuild.yaml": object("usually-left"),
		"app/deep/deep.yaml": object("deep"), "app/deeper/deeper.yaml": object("deeper"), "elsewhere/target.yaml": object("linked"),
	})
	check(w, os.Symlink("../elsewhere/target.yaml", filepath.Join(own.dir, "app/link.yaml")))
	_, moduleURL := another("module", map[string]string{"module.yaml": object("module")})
	run(w, own.dir, "git", "submodule", "--quiet", "add", moduleURL, "app/module")
	own.save(nil)

	gitRepository := func(name, url, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: %s, namespace: %s},"+
			" spec: {interval: 1h, ref: {branch: main}, url: %q, %s}}\n", name, w.namespace, url, spec)
	}
	features := map[string]string{
		"default": "", "ignore": `ignore: "draft.yaml"`, "negation": `ignore: "/app/*\n!/app/deep/"`, "sparse": "sparseCheckout: [./app/deep]",
		"submodules": "recurseSubmodules: true", "include": `ignore: "draft.yaml", include: [{repository: {name: other}, fromPath: base, toPath: app/base}]`,
	}
	documents := []string{gitRepository("other", otherURL, "")}
	for name, spec := range features {
		documents = append(documents, gitRepository(name, url, spec), fmt.Sprintf("---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: %s},"+
			" spec: {interval: 1h, prune: true, path: app, targetNamespace: %[2]s, namePrefix: %[1]s-, commonMetadata: {labels: {feature: %[1]s}},"+
			" sourceRef: {kind: GitRepository, name: %[1]s}}}\n", name, w.namespace))
	}
	cluster := strings.Join(documents, "")
	w.apply(cluster)

	check(w, os.MkdirAll(filepath.Join(own.dir, "cluster"), 0o700))
	check(w, os.WriteFile(filepath.Join(own.dir, "cluster/all.yaml"), []byte(cluster), 0o600))
	out := t.TempDir()
	run(w, own.dir, inScratch("flux-transform"), "build", "--recursive", "cluster", "--strict-coverage", "--source", "default=.", "--source", "other="+other.dir, "-o", out)
	built := testkit.ReadTree(t, out)
	for name := range features {
		w.expect("Kustomization/"+name, ready, "True .*")
		var got, want []string
		for _, o := range decode(w, built[w.namespace+"/"+name+"/manifests.yaml"]) {
			got = append(got, o.GetName()+" "+o.GetLabels()["feature"])
		}
		for _, o := range w.list("ConfigMap") {
			if o.GetLabels()["feature"] == name {
				want = append(want, o.GetName()+" "+name)
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: the build has %q, and the cluster %q", name, got, want)
		}
	}
}
