//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/yaml"
)

// password is in no log, event or status, whatever a test does with it.
const password = "correct-horse-battery"

// world is one test's namespace.
type world struct {
	testing.TB
	namespace string
	sidecars  []*sidecar
}

var worlds atomic.Int32

func newWorld(t testing.TB) *world {
	t.Helper()
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	return newNamespace(t)
}

func newNamespace(t testing.TB) *world {
	t.Helper()
	w := &world{TB: t, namespace: fmt.Sprint("test-", worlds.Add(1))}
	w.apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + w.namespace + "}}")
	return w
}

// inspect looks for the password in all that the sidecars have said, and shows that after a failure.
func (w *world) inspect() {
	var said strings.Builder
	for _, s := range w.sidecars {
		said.WriteString(s.said + s.log())
	}
	for _, kind := range []string{"Event", "ExternalArtifact", "SourceTransform", "Kustomization"} {
		for _, object := range w.list(kind) {
			text, err := yaml.Marshal([]any{object.GetName(), object.Object["message"], object.Object["status"]})
			check(w, err)
			said.Write(text)
		}
	}
	for _, spelling := range []string{password, base64.RawStdEncoding.EncodeToString([]byte(password))} {
		if strings.Contains(said.String(), spelling) {
			w.Errorf("the secret %s has leaked", spelling)
		}
	}
	if w.Failed() {
		w.Log(said.String())
	}
}

// writes counts the requests by which sidecars have changed, or tried to change, anything in the namespace.
func (w *world) writes() int {
	w.Helper()
	log, err := os.ReadFile(inScratch("audit.log"))
	check(w, err)
	return strings.Count(string(log), `"namespace":"`+w.namespace+`"`)
}

// repository is a Git repository with a GitRepository named source. Its interval is an hour.
type repository struct {
	*world
	dir string
}

func (w *world) repository(files map[string]string) *repository {
	w.Helper()
	r := &repository{w, inScratch("git", w.namespace)}
	run(w, "", "git", "init", "--quiet", "--initial-branch=main", r.dir)
	r.save(files)
	w.apply(`{kind: GitRepository, metadata: {name: source}, spec: {interval: 1h, ref: {branch: main}, url: "` + gitServer.URL + "/" + w.namespace + `/.git"}}`)
	return r
}

// save commits files, and removes those that are empty. It returns the commit.
func (r *repository) save(files map[string]string) string {
	r.Helper()
	for name, content := range files {
		path := filepath.Join(r.dir, name)
		check(r, os.MkdirAll(filepath.Dir(path), 0o700))
		if check(r, os.WriteFile(path, []byte(content), 0o600)); content == "" {
			check(r, os.Remove(path))
		}
	}
	run(r, r.dir, "git", "add", "--all")
	run(r, r.dir, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--allow-empty", "--message=Change")
	return strings.TrimSpace(run(r, r.dir, "git", "rev-parse", "HEAD"))
}

// push is save, with the nudge that a webhook gives. It returns the revision.
func (r *repository) push(files map[string]string) string {
	r.Helper()
	revision := "main@sha1:" + r.save(files)
	r.reconcile("GitRepository/source")
	r.expect("GitRepository/source", "{.status.artifact.revision}", revision)
	return revision
}

// sourceTransform takes the entries of the spec, in flow style.
func sourceTransform(name, spec string) string {
	if !strings.HasPrefix(spec, "sourceRef") {
		spec = "sourceRef: {kind: GitRepository, name: source}, " + spec
	}
	return fmt.Sprintf("---\n{kind: SourceTransform, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

// consumer is a Kustomization that applies, and prunes by, the SourceTransform of its name.
func consumer(name, spec string) string {
	return fmt.Sprintf("---\n{kind: Kustomization, metadata: {name: %[1]s}, spec: {interval: 1h, retryInterval: 1s, prune: true, "+
		"sourceRef: {kind: ExternalArtifact, name: %[1]s}, %[2]s}}\n", name, spec)
}

// configMap has one entry, named value.
func (w *world) configMap(name, value string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\n  namespace: %s\ndata:\n  value: %s\n", name, w.namespace, value)
}

func variables(kind, entries string) string {
	field := map[string]string{"ConfigMap": "data", "Secret": "stringData"}[kind]
	return fmt.Sprintf("---\n{kind: %s, metadata: {name: variables}, %s: {%s}}\n", kind, field, entries)
}
