//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// standIn is a source whose server and archives a test controls: an ExternalArtifact named source.
type standIn struct {
	*world
	url       string
	archive   atomic.Pointer[[]byte]
	isDown    atomic.Bool
	isCorrupt atomic.Bool
	downloads atomic.Int32
}

const fromStandIn = "sourceRef: {kind: ExternalArtifact, name: source}, "

func (w *world) standIn(files map[string]string) *standIn {
	w.Helper()
	s := &standIn{world: w}
	server := httptest.NewServer(http.HandlerFunc(func(to http.ResponseWriter, _ *http.Request) {
		s.downloads.Add(1)
		archive := *s.archive.Load()
		switch {
		case s.isDown.Load():
			panic(http.ErrAbortHandler)
		case s.isCorrupt.Load():
			archive = archive[:len(archive)/2]
		}
		_, _ = to.Write(archive)
	}))
	w.Cleanup(server.Close)
	s.url = server.URL
	w.apply("{kind: ExternalArtifact, metadata: {name: source}, spec: {}}")
	s.publish(files)
	return s
}

// publish returns the revision.
func (s *standIn) publish(files map[string]string) string {
	s.Helper()
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressed)
	for name, content := range files {
		check(s, writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o644}))
		_, err := writer.Write([]byte(content))
		check(s, err)
	}
	check(s, writer.Close())
	check(s, compressed.Close())
	s.archive.Store(new(archive.Bytes()))

	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(archive.Bytes()))
	s.patchStatus("ExternalArtifact/source", fmt.Sprintf(
		`{artifact: {path: a.tar.gz, url: "%s/a.tar.gz", digest: "%s", revision: "v1@%[2]s", lastUpdateTime: "2026-01-01T00:00:00Z"}}`, s.url, digest))
	return "v1@" + digest
}
