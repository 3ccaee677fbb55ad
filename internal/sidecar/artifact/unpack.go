package artifact

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/tar"

	"github.com/flux-transform/flux-transform/transform"
)

// headerBytes is room for an entry's headers and padding, with the longest path that Linux takes.
const headerBytes = 16 << 10

var errEndlessHeaders = errors.New("the archive's headers are larger than any path needs")

// unpack stops at the first entry that is past a limit, before it reads that entry.
func unpack(archive io.Reader, dir string, limits transform.Limits) error {
	stream, err := gzip.NewReader(archive)
	if err != nil {
		return fmt.Errorf("the archive is not compressed with gzip: %w", err)
	}
	input := &stoppable{reader: stream, room: headerBytes}
	var files []string
	entries, size := 0, 0
	skips := func(name string, info fs.FileInfo) bool {
		entries, size = entries+1, size+int(min(info.Size(), int64(limits.TreeBytes)+1))
		input.room += info.Size() + headerBytes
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
	err = tar.Untar(input, dir, tar.WithSkipGzip(), tar.WithMaxUntarSize(tar.UnlimitedUntarSize), tar.WithSkipSymlinks(), tar.WithFilter(skips))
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

// stoppable fails from the moment that it has an error. It needs its room for
// extended headers, of which tar reads any number without naming an entry.
type stoppable struct {
	reader io.Reader
	room   int64
	err    error
}

func (s *stoppable) Read(into []byte) (int, error) {
	if s.err == nil && s.room < 0 {
		s.err = errEndlessHeaders
	}
	if s.err != nil {
		return 0, s.err
	}
	length, err := s.reader.Read(into)
	s.room -= int64(length)
	return length, err
}
