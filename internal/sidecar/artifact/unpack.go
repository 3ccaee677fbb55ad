package artifact

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/tar"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/transform"
)

// errChanged means that unpacked files were lost or changed, so that what was read from them is void.
// A file that went missing would be missing from the output, and Flux would prune its objects.
var errChanged = errors.New("the source's unpacked files were changed on disk")

// unpackTime is the modification time of all that is unpacked. Any write changes that of a file, and
// adding or removing a file changes that of its folder.
var unpackTime = time.Unix(1e9, 0)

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
	written := map[string]bool{".": true}
	skips := func(name string, info fs.FileInfo) bool {
		// The source has applied its ignore files, and its spec.ignore may have overruled them.
		if path.Base(name) == sourceignore.IgnoreFile || info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
		for name = source.Clean(name); !written[name]; name = path.Dir(name) {
			written[name] = true
		}
		return false
	}
	if err := tar.Untar(archive, dir, tar.WithMaxUntarSize(tar.UnlimitedUntarSize), tar.WithFilter(skips)); err != nil {
		return err
	}
	// This also finds a file that is lost already, since Untar makes anew a folder that is removed under it.
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if err := os.Chtimes(filepath.Join(dir, name), time.Time{}, unpackTime); err != nil {
			return fmt.Errorf("%w: %w", errChanged, err)
		}
	}
	return nil
}

// isIntact reports whether all that has been asked of an unpacked source is still as it was.
func isIntact(files *source.Source) bool {
	for name := range files.Trace().Names() {
		name = source.Clean(name)
		info, err := os.Lstat(filepath.Join(files.Dir(), name))
		for err != nil && name != "." { // The nearest folder shows whether the file was ever there.
			name = path.Dir(name)
			info, err = os.Lstat(filepath.Join(files.Dir(), name))
		}
		if err != nil || !info.ModTime().Equal(unpackTime) {
			return false
		}
	}
	return true
}
