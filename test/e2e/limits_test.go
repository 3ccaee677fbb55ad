//go:build e2e

package e2e

import (
	"fmt"
	"syscall"
	"testing"
)

// costlyBuilds has the folders quick, endless and huge.
func (w *world) costlyBuilds() map[string]string {
	files := map[string]string{
		"quick/a.yaml":               w.configMap("a", "one"),
		"l0/kustomization.yaml":      "kind: Kustomization\nresources: []",
		"endless/kustomization.yaml": "resources: [../l40]",
		"huge/a.yaml":                w.configMap("a", "xxxxxxxxxxxxxxxx"),
		"huge/kustomization.yaml":    "resources: [a.yaml]\npatches:\n- target: {kind: ConfigMap}\n  patch: |\n",
	}
	for i := range 40 {
		files[fmt.Sprintf("l%d/kustomization.yaml", i+1)] = fmt.Sprintf("resources: [../l%d, ../l%[1]d]", i)
		files["huge/kustomization.yaml"] += fmt.Sprintf("    - {op: copy, from: /data, path: /data/c%d}\n", i)
	}
	return files
}

func TestCostlyBuildsHoldUpNobody(t *testing.T) {
	w := newWorld(t)
	s := w.startSidecar("--concurrent=2", "--limit=buildMemory=128Mi")
	r := w.repository(w.costlyBuilds())
	w.apply(sourceTransform("huge", "build: {path: huge}"))
	w.expect("SourceTransform/huge", "{.status.diagnostics[0].rule} "+ready, "limit False RenderFailed: .*the build of huge takes too much memory.*")
	w.delete("SourceTransform/huge")

	const rendering, waiting = "Unknown Progressing: rendering .*", "False Progressing: .* waits for other slow renders to end"
	for i, want := range []string{rendering, waiting, waiting, waiting} {
		w.apply(sourceTransform(fmt.Sprint("endless-", i), "build: {path: endless}"))
		w.expect(fmt.Sprint("SourceTransform/endless-", i), ready, want)
	}
	r.push(map[string]string{"quick/a.yaml": w.configMap("a", "two")})
	w.apply(sourceTransform("quick", "build: {path: quick}") + consumer("quick", ""))
	w.expect("ConfigMap/a", "{.data.value}", "two")

	// Each of these ends a build, and so gives the next its turn.
	w.delete("SourceTransform/endless-0")
	w.expect("SourceTransform/endless-1", ready, rendering)
	w.patch("SourceTransform/endless-1", "spec: {suspend: true}")
	w.expect("SourceTransform/endless-1", ready, "False Suspended: .*")
	w.expect("SourceTransform/endless-2", ready, rendering)
	w.patch("SourceTransform/endless-2", "spec: {build: {path: quick}}")
	w.expect("SourceTransform/endless-3", ready, rendering)
	if w.exists("SourceTransform/endless-0") {
		t.Error("the deletion hangs")
	}
	check(w, s.stop(syscall.SIGTERM)) // A manager that has to give up on a render exits with 1.
}
