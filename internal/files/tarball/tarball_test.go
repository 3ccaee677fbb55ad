package tarball_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
	"github.com/flux-transform/flux-transform/transform"
)

func pack(t *testing.T, headers ...tar.Header) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	writer := tar.NewWriter(zipped)
	for _, header := range headers {
		err := writer.WriteHeader(&header)
		_, writeErr := writer.Write(make([]byte, header.Size))
		if err := errors.Join(err, writeErr); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(writer.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func read(_ string, content io.Reader) error {
	_, err := io.Copy(io.Discard, content)
	return err
}

func TestLimitsHoldForFilesAndHeaders(t *testing.T) {
	file, folder := tar.Header{Name: strings.Repeat("long/", 60) + "a", Size: 5001}, tar.Header{Name: "a/", Typeflag: tar.TypeDir}
	comment := map[string]string{"comment": strings.Repeat("x", 6000)}
	times := func(count int, header tar.Header) []tar.Header { return slices.Repeat([]tar.Header{header}, count) }
	for name, c := range map[string]struct {
		entries []tar.Header
		limit   string
	}{
		"just within all":   {[]tar.Header{folder, file, folder, file, {Name: "empty"}}, ""},
		"a large file":      {[]tar.Header{{Name: "a", Size: 5002}}, "fileBytes"},
		"many files":        {times(4, tar.Header{Name: "a"}), "files"},
		"many folders":      {times(7, folder), "files"},
		"large together":    {times(3, file), "treeBytes"},
		"comments":          {times(3, tar.Header{Name: "a", PAXRecords: comment}), "treeBytes"},
		"folders' comments": {times(3, tar.Header{Name: "a/", Typeflag: tar.TypeDir, PAXRecords: comment}), "treeBytes"},
		"global comments":   {times(3, tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: comment}), "treeBytes"},
		"an endless name":   {[]tar.Header{{Name: strings.Repeat("a", 20000), Format: tar.FormatGNU}}, "treeBytes"},
	} {
		for _, visit := range []func(string, io.Reader) error{read, func(string, io.Reader) error { return nil }} {
			budget := &tarball.Budget{Limits: transform.Limits{FileBytes: 5001, Files: 3, TreeBytes: 10002}}
			err := tarball.Walk(bytes.NewReader(pack(t, c.entries...)), budget, visit)
			if tooLarge, ok := errors.AsType[*tarball.LimitError](err); ok && tooLarge.Limit != c.limit || !ok && (err != nil || c.limit != "") {
				t.Errorf("%s: got %v, want the limit %q", name, err, c.limit)
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	whole := pack(t, tar.Header{Name: "a", Size: 1 << 20})
	for _, archive := range [][]byte{nil, []byte("<html>Not found</html>"), whole[:len(whole)/2]} {
		if err := tarball.Walk(bytes.NewReader(archive), &tarball.Budget{}, read); !errors.Is(err, tarball.ErrDamaged) {
			t.Errorf("got %v", err)
		}
	}
}
