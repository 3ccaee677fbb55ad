package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// unpack is Helm's own reading of an archive, but within our limits.
func (l *loader) unpack(archive []byte, depth int) (*Chart, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("it is not the archive of a chart: %w", err)
	}
	files := map[string][]byte{}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return l.assemble(files, depth)
		}
		if err != nil {
			return nil, fmt.Errorf("its archive is damaged: %w", err)
		}
		if err := l.count(header.Name, header.Size); err != nil {
			return nil, err
		}
		if !header.FileInfo().Mode().IsRegular() || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		_, name, _ := strings.Cut(strings.ReplaceAll(header.Name, `\`, "/"), "/")
		name = path.Clean(name)
		if !fs.ValidPath(name) || name == "." {
			return nil, fmt.Errorf("its archive has %q, which is outside the chart's folder", header.Name)
		}
		if files[name], err = io.ReadAll(entries); err != nil {
			return nil, fmt.Errorf("its archive is damaged: %w", err)
		}
	}
}
