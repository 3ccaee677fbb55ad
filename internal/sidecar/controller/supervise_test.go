package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// withCostlyBuilds has a source with the folders quick, endless and huge.
func withCostlyBuilds(t *testing.T) *world {
	t.Helper()
	files := map[string]string{
		"quick/a.yaml":               configMap("a", "plain"),
		"l0/kustomization.yaml":      "kind: Kustomization\nresources: []",
		"endless/kustomization.yaml": "resources: [../l40]",
		"huge/a.yaml":                configMap("a", strings.Repeat("x", 1000)),
		"huge/kustomization.yaml":    "resources: [a.yaml]\npatches:\n- target: {kind: ConfigMap}\n  patch: |\n",
	}
	for i := range 40 {
		files[fmt.Sprintf("l%d/kustomization.yaml", i+1)] = fmt.Sprintf("resources: [../l%d, ../l%[1]d]", i)
		files["huge/kustomization.yaml"] += fmt.Sprintf("    - {op: copy, from: /data, path: /data/c%d}\n", i)
	}
	w := newWorld(t)
	w.push("git", "one", files)
	return w
}

// startEndless returns once an endless build has the only slot, with a function that waits for its end.
func (w *world) startEndless(ctx context.Context, name string) (wait func()) {
	w.Helper()
	w.SlowAfter = time.Millisecond
	w.putSpec(name, "build: {path: endless}, limits: {buildSeconds: 100}")
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = w.Reconcile(ctx, reconcile.Request{NamespacedName: keyIn(name)})
	}()
	for w.ready(name) == "" {
		time.Sleep(10 * time.Millisecond)
	}
	w.match(w.ready(name), "^Unknown Progressing: rendering revision one")
	return func() { <-done }
}

func TestALimitFailsOneObjectOnce(t *testing.T) {
	w := withCostlyBuilds(t)
	for path, limit := range map[string]string{"huge": "buildMemory: 100000000", "endless": "buildSeconds: 1"} {
		w.putSpec(path, "build: {path: "+path+"}, limits: {"+limit+"}")
		w.expect(path, "False RenderFailed: .*the build of "+path+" takes too .*"+strings.Replace(limit, ":", " is", 1))
		w.match(w.object(path).Status.Diagnostics[0].Rule, "^limit$")
		first := w.renderings[keyIn(path)]
		w.expect(path, "False RenderFailed: .*takes too")
		if w.renderings[keyIn(path)] != first {
			t.Errorf("%s was built again", path)
		}
		w.putSpec(path, "build: {path: quick}, limits: {buildSeconds: 100, buildMemory: 1000000000}")
		w.expect(path, "True")
	}
}

func TestAChangeEndsABuild(t *testing.T) {
	w := withCostlyBuilds(t)
	wait := w.startEndless(t.Context(), "app")
	w.putSpec("app", "build: {path: quick}")
	wait()
	w.match(w.ready("app"), "^Unknown") // It did not run into its limit.
	w.expect("app", "True")
}

func TestSlowRendersTakeTurns(t *testing.T) {
	w := withCostlyBuilds(t)
	var woken []string
	w.slow.wake = func(key types.NamespacedName) { woken = append(woken, key.Name) }
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	wait := w.startEndless(ctx, "first")
	for _, name := range []string{"second", "third"} {
		w.putSpec(name, "build: {path: endless}")
		w.expect(name, "False Progressing: .* waits for other slow renders")
	}

	// One that is known to be slow does not start again, and others go on.
	w.SlowAfter = time.Hour
	w.expect("second", "False Progressing: .* waits")
	w.putSpec("quick", "build: {path: quick}")
	w.expect("quick", "True")

	stop()
	wait()
	w.expect("third", "False Progressing: .* waits")
	w.putSpec("second", "build: {path: quick}")
	w.expect("second", "True")
	if !slices.Equal(woken, []string{"second", "third"}) {
		t.Errorf("%v were woken", woken)
	}
}
