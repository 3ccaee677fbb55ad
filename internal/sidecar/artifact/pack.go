package artifact

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
)

// pack writes files as a tar.gz whose bytes depend on nothing but their names, modes and content.
func pack(to io.Writer, files []outdir.File) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	for _, file := range slices.SortedFunc(slices.Values(files), func(a, b outdir.File) int { return strings.Compare(a.Name, b.Name) }) {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: file.Name, Size: int64(len(file.Data)), Mode: 0o644}
		if file.Executable {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}
