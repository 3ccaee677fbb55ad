package fetch

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/output/registry/network"
	"github.com/flux-transform/flux-transform/transform"
)

// budget counts the files of one source against the limits.
type budget struct {
	limits       transform.Limits
	files, bytes int64
}

func (b *budget) add(name string, size int64) error {
	b.files++
	b.bytes += size
	switch {
	case size > int64(b.limits.FileBytes):
		return pastLimit("fileBytes", b.limits.FileBytes, "its file %q is too large", name)
	case b.files > int64(b.limits.Files):
		return pastLimit("files", b.limits.Files, "it has too many files")
	case b.bytes > int64(b.limits.TreeBytes):
		return pastLimit("treeBytes", b.limits.TreeBytes, "its files are too large together")
	}
	return nil
}

func pastLimit(name string, limit int, format string, args ...any) error {
	failure := network.Errorf(network.PastLimit, format, args...)
	failure.Limit, failure.Max = name, limit
	return failure
}

// checkFiles holds a folder or a file to the limits.
func (f *Fetcher) checkFiles(root string) error {
	budget := budget{limits: f.options.Limits}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(root, path)
		return budget.add(filepath.ToSlash(name), info.Size())
	})
}

// copyDownload copies a download, which may be as large as one file.
func (f *Fetcher) copyDownload(to io.Writer, from io.Reader) error {
	limit := f.options.Limits.FileBytes
	if _, err := io.Copy(to, io.LimitReader(from, int64(limit))); err != nil {
		return err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(from, 1))
	if more > 0 {
		return pastLimit("fileBytes", limit, "the download is too large")
	}
	return err
}

func (f *Fetcher) saveDownload(path string, from io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(f.copyDownload(file, from), file.Close())
}
