package artifact_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/sidecar/artifact"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/transform"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve returns an artifact whose files are full of x, and counts its downloads.
func serve(t *testing.T, entries ...tar.Header) (*meta.Artifact, *atomic.Int32) {
	t.Helper()
	var archive bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	writer, block := tar.NewWriter(compressed), bytes.Repeat([]byte("x"), 1<<20)
	for _, header := range entries {
		header.Mode = 0o644
		check(t, writer.WriteHeader(&header))
		for left := header.Size; left > 0; left -= int64(len(block)) {
			_, err := io.CopyN(writer, bytes.NewReader(block), min(left, int64(len(block))))
			check(t, err)
		}
	}
	check(t, writer.Close())
	check(t, compressed.Close())
	return serveArchive(t, archive.Bytes())
}

func serveArchive(t *testing.T, archive []byte) (*meta.Artifact, *atomic.Int32) {
	t.Helper()
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = w.Write(archive)
	}))
	t.Cleanup(server.Close)
	return &meta.Artifact{URL: server.URL, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(archive))}, &downloads
}

func newCache(t *testing.T, limits transform.Limits) (cache *artifact.Cache, dir string) {
	t.Helper()
	dir = t.TempDir()
	cache, err := artifact.NewCache(filepath.Join(dir, "a", "b"), limits)
	check(t, err)
	return cache, dir
}

func TestBadArchivesAreRefused(t *testing.T) {
	many := make([]tar.Header, 2000)
	for i := range many {
		many[i].Name = fmt.Sprint(i)
	}
	for want, test := range map[string]struct {
		limits  transform.Limits
		entries []tar.Header
	}{
		"the limit fileBytes is 134217728": {entries: []tar.Header{{Name: "large", Size: 129 << 20}}},
		"the limit treeBytes is 1000":      {transform.Limits{TreeBytes: 1000}, []tar.Header{{Name: "a", Size: 600}, {Name: "b", Size: 600}}},
		"the limit files is 10":            {transform.Limits{Files: 10}, many},
		"the max download size of 10":      {transform.Limits{TreeBytes: 10}, nil},
		`invalid name error "../../../a"`:  {entries: []tar.Header{{Name: "../../../a", Size: 1}}},
		"unsupported file type":            {entries: []tar.Header{{Name: "pipe", Typeflag: tar.TypeFifo}}},
	} {
		cache, dir := newCache(t, test.limits)
		from, _ := serve(t, test.entries...)
		err := cache.Use(t.Context(), "source", from, func(*source.Source) { t.Errorf("%s: the files were read", want) })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if left := testkit.ReadTree(t, dir); len(left) > 0 {
			t.Errorf("%s: %d files are left", want, len(left))
		}
	}
}

func TestASourceIsDownloadedOnce(t *testing.T) {
	cache, dir := newCache(t, transform.Limits{})
	from, downloads := serve(t, tar.Header{Name: "a/b.yaml", Size: 2}, tar.Header{Name: "a/.sourceignore", Size: 1},
		tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "/"})
	use := func(name string, from *meta.Artifact, want map[string]string) {
		var got map[string]string
		if err := cache.Use(t.Context(), name, from, func(files *source.Source) { got = contentOf(files) }); err != nil || !maps.Equal(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
	}
	want := map[string]string{"a/b.yaml": "xx"}
	var users sync.WaitGroup
	for range 8 {
		users.Go(func() { use("ours", from, want) })
	}
	if users.Wait(); downloads.Load() != 1 {
		t.Errorf("it was downloaded %d times", downloads.Load())
	}

	// Knowing the digest gives another source nothing.
	empty, _ := serve(t)
	if cache.Use(t.Context(), "theirs", &meta.Artifact{URL: empty.URL, Digest: from.Digest}, func(*source.Source) {}) == nil {
		t.Error("another source got the files")
	}

	for name := range testkit.ReadTree(t, dir) {
		check(t, os.Remove(filepath.Join(dir, name)))
	}
	use("ours", from, want)

	next, _ := serve(t, tar.Header{Name: "c", Size: 1})
	if use("ours", next, map[string]string{"c": "x"}); len(testkit.ReadTree(t, dir)) != 1 {
		t.Error("the earlier revision is still on disk")
	}
	if cache.Keep(func(string) bool { return false }); len(testkit.ReadTree(t, dir)) != 0 {
		t.Error("an unused source is still on disk")
	}
}

func contentOf(files *source.Source) map[string]string {
	content := map[string]string{}
	for file := range files.Files(".") {
		data, _ := file.Read() // The cache is to notice.
		content[file.Name] = string(data)
	}
	return content
}

func TestARenderOfChangedFilesIsRepeated(t *testing.T) {
	write := func(name string) error { return os.WriteFile(name, []byte("yy"), 0o600) }
	for name, test := range map[string]struct {
		change    func(string) error
		path      string
		downloads int32
	}{
		"a lost file":               {os.Remove, "app/deep/a.yaml", 2},
		"a lost folder":             {os.RemoveAll, "app/deep", 2},
		"the loss of what is read":  {os.RemoveAll, "app", 2},
		"the loss of all":           {os.RemoveAll, ".", 2},
		"other bytes of one length": {write, "app/b.yaml", 2},
		"a new file":                {write, "app/deep/new.yaml", 2},
		"a file that is not read":   {os.Remove, "other/c.yaml", 1},
	} {
		t.Run(name, func(t *testing.T) {
			cache, _ := newCache(t, transform.Limits{})
			from, downloads := serve(t, tar.Header{Name: "./app/deep/a.yaml", Size: 2}, tar.Header{Name: "app/b.yaml", Size: 2},
				tar.Header{Name: "app/empty/", Typeflag: tar.TypeDir}, tar.Header{Name: "other/c.yaml", Size: 2})
			var got []string
			check(t, cache.Use(t.Context(), "source", from, func(files *source.Source) {
				if downloads.Load() == 1 {
					check(t, test.change(filepath.Join(files.Dir(), test.path)))
				}
				got = nil
				_, _ = files.Stat("app/never/there") // Asking for it is no change.
				for file := range files.Files("app") {
					data, _ := file.Read()
					got = append(got, file.Name+"="+string(data))
				}
			}))
			if strings.Join(got, " ") != "app/b.yaml=xx app/deep/a.yaml=xx" || downloads.Load() != test.downloads {
				t.Errorf("got %q after %d downloads", got, downloads.Load())
			}
		})
	}
}

func TestFilesThatKeepChangingAreAnError(t *testing.T) {
	cache, _ := newCache(t, transform.Limits{})
	from, _ := serve(t, tar.Header{Name: "a.yaml", Size: 2})
	err := cache.Use(t.Context(), "source", from, func(files *source.Source) {
		check(t, os.Remove(filepath.Join(files.Dir(), "a.yaml")))
		contentOf(files)
	})
	if err == nil || !strings.Contains(err.Error(), "changed on disk") {
		t.Errorf("got %v", err)
	}
}
