package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/http/fetch"
	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/tar"

	"github.com/flux-transform/flux-transform/transform"
)

const downloadTime = 2 * time.Minute

// download verifies a source's archive, and unpacks it into dir/files.
func download(ctx context.Context, from *meta.Artifact, dir string, limits transform.Limits) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Join(dir, filesFolder), 0o700)); err != nil {
		return err
	}
	const name = "archive"
	fetcher := fetch.New(fetch.WithFileName(name), fetch.WithMaxDownloadSize(limits.TreeBytes))
	if err := fetcher.FetchWithContext(ctx, from.URL, from.Digest, dir); err != nil {
		// The fetcher reports a failure to write as an archive past its limit, so the disk is tried again.
		return cmp.Or(os.WriteFile(filepath.Join(dir, "probe"), make([]byte, 64<<10), 0o600), err)
	}
	archive, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	defer archive.Close()
	return errors.Join(unpack(archive, filepath.Join(dir, filesFolder), limits), os.Remove(archive.Name()))
}

// unpack stops at the first entry that is past a limit, before it reads that entry.
func unpack(archive io.Reader, dir string, limits transform.Limits) error {
	input := &stoppable{reader: archive}
	var files []string
	entries, size := 0, 0
	skips := func(name string, info fs.FileInfo) bool {
		entries, size = entries+1, size+int(min(info.Size(), int64(limits.TreeBytes)+1))
		if faults := limits.Check(name, int(info.Size()), entries, size); faults != nil && input.err == nil {
			input.err = fmt.Errorf("%w; the controller's --limit raises it", faults[0])
		}
		// The source has applied these, and its spec.ignore may have overruled them.
		isSkipped := input.err != nil || path.Base(name) == sourceignore.IgnoreFile
		if !isSkipped && info.Mode().IsRegular() {
			files = append(files, name)
		}
		return isSkipped
	}
	err := tar.Untar(input, dir, tar.WithMaxUntarSize(tar.UnlimitedUntarSize), tar.WithSkipSymlinks(), tar.WithFilter(skips))
	if input.err != nil {
		return input.err
	}
	// Untar makes anew a folder that is removed under it.
	for _, name := range files {
		if _, statErr := os.Stat(filepath.Join(dir, name)); statErr != nil && err == nil {
			return errChanged
		}
	}
	return err
}

// stoppable fails from the moment that it has an error.
type stoppable struct {
	reader io.Reader
	err    error
}

func (s *stoppable) Read(into []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	return s.reader.Read(into)
}
