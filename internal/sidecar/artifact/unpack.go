package artifact

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/tar"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
	"github.com/flux-transform/flux-transform/transform"
)

// unpack writes the files as Flux's controllers do, but none unless the whole archive keeps to the limits.
func unpack(archive io.ReadSeeker, dir string, limits transform.Limits) error {
	err := tarball.Check(archive, &tarball.Budget{Limits: limits})
	if errors.As(err, new(*tarball.LimitError)) {
		return fmt.Errorf("%w; the controller's --limit raises it", err)
	}
	if err != nil {
		return err
	}
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	var files []string
	skips := func(name string, info fs.FileInfo) bool {
		// The source has applied these, and its spec.ignore may have overruled them.
		isSkipped := path.Base(name) == sourceignore.IgnoreFile
		if !isSkipped && info.Mode().IsRegular() {
			files = append(files, name)
		}
		return isSkipped
	}
	err = tar.Untar(archive, dir, tar.WithMaxUntarSize(tar.UnlimitedUntarSize), tar.WithSkipSymlinks(), tar.WithFilter(skips))
	// Untar makes anew a folder that is removed under it.
	for _, name := range files {
		if _, statErr := os.Stat(filepath.Join(dir, name)); statErr != nil && err == nil {
			return errChanged
		}
	}
	return err
}
