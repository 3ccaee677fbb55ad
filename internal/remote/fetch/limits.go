package fetch

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// newBudget returns the budget of one source.
func (f *Fetcher) newBudget() *tarball.Budget { return &tarball.Budget{Limits: f.options.Limits} }

// checkFiles checks a folder or a file against the limits.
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
		return budget.Add(filepath.ToSlash(name), info.Size())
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
		return &tarball.LimitError{What: "the download is too large", Limit: "fileBytes", Max: limit}
	}
	return err
}

// saveDownload writes a download, or a file of one, to a path.
func (f *Fetcher) saveDownload(path string, from io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(f.copyDownload(file, from), file.Close())
}

// walkArchive calls visit for each regular file of a tar.gz, within the limits. Links are skipped, as Flux skips them.
func (f *Fetcher) walkArchive(path string, visit func(name string, content io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return tarball.Walk(file, f.newBudget(), func(name string, content io.Reader) error {
		if !filepath.IsLocal(name) {
			return network.Errorf(network.Invalid, "the archive's file %q lies outside it", name)
		}
		return visit(name, content)
	})
}

// checkArchive checks an archive and its files against the limits.
func (f *Fetcher) checkArchive(path string) error {
	if err := f.checkFiles(path); err != nil {
		return err
	}
	return f.walkArchive(path, func(string, io.Reader) error { return nil })
}

// checkCopiedLayer is checkArchive for a layer that need not be an archive.
func (f *Fetcher) checkCopiedLayer(path string) error {
	if err := network.About("", f.checkArchive(path)); network.KindOf(err) != network.Invalid {
		return err
	}
	return nil
}

// extract unpacks a download into dir. It saves it first, so that nothing is unpacked before its digest has been checked.
func (f *Fetcher) extract(dir string, download io.Reader) error {
	archive := dir + ".tgz"
	defer func() { _ = os.Remove(archive) }()
	if err := cmp.Or(f.saveDownload(archive, download), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return f.walkArchive(archive, func(name string, content io.Reader) error {
		return f.saveDownload(filepath.Join(dir, name), content)
	})
}
