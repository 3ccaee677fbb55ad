package fetch

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// walkArchive calls visit for each regular file of a tar.gz, within the limits. Links are skipped, as Flux skips them.
func (f *Fetcher) walkArchive(path string, visit func(name string, content io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	err = tarball.Walk(file, f.newBudget(), func(name string, content io.Reader) error {
		if !filepath.IsLocal(name) {
			return network.Errorf(network.Invalid, "the archive's file %q lies outside it", name)
		}
		return visit(name, content)
	})
	if errors.Is(err, tarball.ErrDamaged) {
		return network.Errorf(network.Invalid, "%v", err)
	}
	return withKind(err)
}

// checkArchive holds an archive to the limits, and what it would unpack to.
func (f *Fetcher) checkArchive(path string) error {
	if err := f.checkFiles(path); err != nil {
		return err
	}
	return f.walkArchive(path, func(string, io.Reader) error { return nil })
}

// checkCopiedLayer is checkArchive for a layer that need not be an archive.
func (f *Fetcher) checkCopiedLayer(path string) error {
	if err := f.checkArchive(path); network.KindOf(err) != network.Invalid {
		return err
	}
	return nil
}

func (f *Fetcher) extract(archive, dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return f.walkArchive(archive, func(name string, content io.Reader) error {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return cmp.Or(err, file.Close())
	})
}
