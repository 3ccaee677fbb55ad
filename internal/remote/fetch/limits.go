package fetch

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// newBudget returns the budget of one source.
func (f *Fetcher) newBudget() *tarball.Budget { return &tarball.Budget{Limits: f.options.Limits} }

// withKind gives an error of a budget the kind PastLimit.
func withKind(err error) error {
	if tooLarge, ok := errors.AsType[*tarball.LimitError](err); ok {
		return pastLimit(tooLarge.Limit, tooLarge.Max, tooLarge.What)
	}
	return err
}

func pastLimit(name string, limit int, what string) error {
	return &network.Error{Kind: network.PastLimit, Reason: what, Limit: name, Max: limit}
}

// checkFiles holds a folder or a file to the limits.
func (f *Fetcher) checkFiles(root string) error {
	budget := f.newBudget()
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(root, path)
		return withKind(budget.Add(filepath.ToSlash(name), info.Size()))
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
