//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// steady is a package that Flux has applied, with pruning on.
type steady struct {
	*standIn
	sidecar *sidecar
	applied string
}

func newSteady(w *world, s *sidecar) *steady {
	c := &steady{standIn: w.standIn(nil), sidecar: s}
	c.publish(c.files("one"))
	w.apply(variables("Secret", "x: "+password) +
		sourceTransform("app", fromStandIn+"substituteFrom: [{kind: Secret, name: variables}]") + consumer("app", ""))
	w.expect("Kustomization/app", ready, "True .*")
	c.applied = c.versions()
	return c
}

func (c *steady) files(value string) map[string]string {
	return map[string]string{"a.yaml": c.configMap("a", value), "b.yaml": c.configMap("b", "${x}")}
}

func (c *steady) versions() string {
	return c.get("ConfigMap/a", "{.metadata.uid} {.metadata.resourceVersion} ") + c.get("ConfigMap/b", "{.metadata.uid} {.metadata.resourceVersion}")
}

// expectNoHarm has Flux reconcile, whatever it is served.
func (c *steady) expectNoHarm() {
	c.Helper()
	if c.reconcile("Kustomization/app"); c.versions() != c.applied {
		c.Errorf("the objects were %s, and are %s", c.applied, c.versions())
	}
}

func (c *steady) expectRecovery() {
	c.Helper()
	c.expect("ConfigMap/a", "{.data.value}", "two")
	c.expect("SourceTransform/app", "{.status.conditions[*].type} {.status.diagnostics}"+ready, "Ready True .*")
	if uid := c.get("ConfigMap/b", "{.metadata.uid}"); !strings.Contains(c.applied, uid) {
		c.Errorf("b has been made anew")
	}
}

func TestFailuresPruneNothing(t *testing.T) {
	publishTwo := func(c *steady) { c.publish(c.files("two")) }
	for name, test := range map[string]struct {
		fail, mend func(*steady)
		want       string
	}{
		"a bad commit": {
			func(c *steady) {
				c.publish(map[string]string{"a.yaml": c.configMap("a", "${typo}"), "b.yaml": "kind: [" + password})
			}, publishTwo,
			`False RenderFailed: a.yaml:8:10: ConfigMap/.*/a: variable typo is not defined .*spec.substitute.* \(and 1 more\)`,
		},
		"a secret of the wrong type": {
			func(c *steady) {
				c.publish(map[string]string{"a.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {replicas: ${x}}}"})
			}, publishTwo,
			"False RenderFailed: .*needs an integer, and gets a secret value.*",
		},
		"an empty render": {
			func(c *steady) { c.publish(map[string]string{"README.md": "Moved."}) }, publishTwo,
			"False RenderFailed: .*Flux would prune everything.*spec.allowEmpty.*",
		},
		"a missing Secret": {
			func(c *steady) { c.delete("Secret/variables"); publishTwo(c) }, func(c *steady) { c.apply(variables("Secret", "x: "+password)) },
			"False VariablesUnavailable: Secret/.*/variables does not exist.*",
		},
		"a source that is down": {
			func(c *steady) { c.isDown.Store(true); publishTwo(c) }, func(c *steady) { c.isDown.Store(false) },
			"False SourceUnavailable: .*failed to download.*",
		},
		"a source that is gone": {
			func(c *steady) { c.delete("ExternalArtifact/source") }, func(c *steady) { c.world.standIn(c.files("two")) },
			"False SourceUnavailable: .*does not exist",
		},
		"a corrupt download": {
			func(c *steady) { c.isCorrupt.Store(true); publishTwo(c) }, func(c *steady) { c.isCorrupt.Store(false) },
			"False SourceUnavailable: .*digest doesn't match.*",
		},
		"an archive that leads out": {
			func(c *steady) { c.publish(map[string]string{"../../../out.yaml": c.configMap("a", "out")}) }, publishTwo,
			"False SourceUnavailable: .*invalid name.*",
		},
		"an archive past a limit": {
			func(c *steady) { c.publish(map[string]string{"a.yaml": strings.Repeat("#", 2<<20)}) }, publishTwo,
			"False SourceUnavailable: .*the limit treeBytes is 1048576.*",
		},
		"a corrupt stored file": {
			func(c *steady) {
				check(c, os.WriteFile(filepath.Join(c.sidecar.storage, c.get("ExternalArtifact/app", "{.status.artifact.path}")), []byte("rot"), 0o600))
				c.reconcile("Kustomization/app")
				c.expect("Kustomization/app", ready, "True .*")
			}, publishTwo,
			"True .*",
		},
		"a source file that is lost from the disk": {
			func(c *steady) {
				unpacked, _ := filepath.Glob(c.sidecar.storage + "/*/*/files/b.yaml")
				check(c, os.Remove(unpacked[0]))
				c.reconcile("SourceTransform/app")
			}, publishTwo,
			"True .*",
		},
		"kill -9 in mid-render": {killInMidRender, func(c *steady) { c.sidecar.start() }, "True .*"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c := newSteady(w, w.startSidecar("--limit=treeBytes=1Mi"))
			test.fail(c)
			w.expect("SourceTransform/app", ready, test.want)
			c.expectNoHarm()
			test.mend(c)
			c.expectRecovery()
		})
	}
}

// killInMidRender puts a pipe where the archive is written, to catch the sidecar there.
func killInMidRender(c *steady) {
	partial := filepath.Join(c.sidecar.storage, filepath.Dir(c.get("ExternalArtifact/app", "{.status.artifact.path}")), "partial")
	c.sidecar.settle(0)
	check(c, syscall.Mkfifo(partial, 0o600))
	files := c.files("two")
	files["noise.txt"] = noise(512 << 10) // More than a pipe holds.
	c.publish(files)
	pipe, err := os.Open(partial)
	check(c, err)
	defer pipe.Close()
	c.sidecar.crash()
}

// noise is text that does not compress to less than half.
func noise(size int) string {
	var text strings.Builder
	for text.Len() < size {
		fmt.Fprintf(&text, "%x\n", sha256.Sum256(fmt.Append(nil, text.Len())))
	}
	return text.String()
}

func TestAFullDiskPrunesNothing(t *testing.T) {
	w := newWorld(t)
	s := w.newSidecar()
	s.command = slices.Concat([]string{"unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=1m full "$0" && exec "$@"`, s.storage}, s.command)
	c := newSteady(w, s.start())
	filler := fmt.Sprintf("/proc/%d/root%s/filler", s.Process.Pid, s.storage)
	fill := func() {
		if err := os.WriteFile(filler, make([]byte, 2<<20), 0o600); err == nil {
			t.Fatal("the disk is not full")
		}
	}

	fill()
	w.apply(variables("Secret", "x: other"))
	w.expect("SourceTransform/app", ready, "False PublishFailed: .*no space left on device.*")
	c.expectNoHarm()
	w.expect("Kustomization/app", ready, "True .*")

	files := c.files("two")
	files["noise.txt"] = noise(128 << 10)
	c.publish(files)
	w.expect("SourceTransform/app", ready, "False SourceUnavailable: .*no space left on device.*")
	c.expectNoHarm()

	check(w, os.Remove(filler))
	c.expectRecovery()
}

func TestTwoReplicas(t *testing.T) {
	w := newWorld(t)
	election := []string{"--enable-leader-election", "--leader-election-lease-duration=15s", "--leader-election-renew-deadline=12s", "--leader-election-retry-period=1s"}
	first := w.startSidecar(election...)
	c := newSteady(w, first)
	second := w.startSidecar(election...)

	expectServed := func(s *sidecar) {
		t.Helper()
		eventually(w, func() error {
			archive, err := download("http://" + s.address + "/" + w.get("ExternalArtifact/app", "{.status.artifact.path}"))
			if digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(archive))); err == nil && digest != w.get("ExternalArtifact/app", "{.status.artifact.digest}") {
				t.Fatalf("%s serves other bytes", s.address)
			}
			return err
		})
	}
	expectServed(first)
	expectServed(second)
	// Here each replica has an address of its own, so a write by the second would show.
	if second.settle(0); !strings.Contains(w.get("ExternalArtifact/app", "{.status.artifact.url}"), first.address) {
		t.Error("the second replica has written")
	}

	first.crash()
	c.expectNoHarm()
	c.publish(c.files("two"))
	c.expectRecovery()
	expectServed(second)
	expectServed(first.start())
}
