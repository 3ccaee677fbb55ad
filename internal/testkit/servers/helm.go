package servers

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"
)

// Helm is a Helm repository at URL.
type Helm struct {
	*Server
	// Dir is the folder that it serves.
	Dir     string
	t       testing.TB
	entries map[string][]IndexEntry
}

// IndexEntry is a version of a chart in index.yaml.
type IndexEntry struct {
	Name    string   `json:"name"`
	Version string   `json:"version"`
	URLs    []string `json:"urls"`
	Digest  string   `json:"digest,omitempty"`
	Created string   `json:"created,omitempty"`
}

// NewHelm starts a repository with no index yet.
func NewHelm(t testing.TB, options Options) *Helm {
	t.Helper()
	dir := t.TempDir()
	return &Helm{New(t, options, http.FileServer(http.Dir(dir))), dir, t, map[string][]IndexEntry{}}
}

// Add serves an archive as NAME-VERSION.tgz, and lists it with its digest and a relative URL.
func (h *Helm) Add(name, version string, archive []byte) IndexEntry {
	h.t.Helper()
	file := name + "-" + version + ".tgz"
	must(h.t, os.WriteFile(filepath.Join(h.Dir, file), archive, 0o600))
	entry := IndexEntry{Name: name, Version: version, URLs: []string{file}, Digest: fmt.Sprintf("%x", sha256.Sum256(archive))}
	h.List(entry)
	return entry
}

// List adds an entry to the index.
func (h *Helm) List(entry IndexEntry) {
	h.t.Helper()
	h.entries[entry.Name] = append(h.entries[entry.Name], entry)
	index, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "entries": h.entries})
	must(h.t, err)
	must(h.t, os.WriteFile(filepath.Join(h.Dir, "index.yaml"), index, 0o600))
}

// Login writes the file that `helm repo add` would, and returns the entry of the environment that names it.
func (h *Helm) Login() string {
	h.t.Helper()
	path := filepath.Join(h.t.TempDir(), "repositories.yaml")
	text := fmt.Sprintf("repositories:\n- {name: test, url: %q, username: %q, password: %q}\n", h.URL, h.options.User, h.options.Password)
	must(h.t, os.WriteFile(path, []byte(text), 0o600))
	return "HELM_REPOSITORY_CONFIG=" + path
}
