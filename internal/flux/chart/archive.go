package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
)

// unpack is Helm's own reading of an archive, but within our limits.
func (l *loader) unpack(archive []byte, depth int) (*Chart, error) {
	files, budget := map[string][]byte{}, tarball.Budget{Limits: l.options.Limits, Files: l.files, Bytes: l.bytes}
	err := tarball.Walk(bytes.NewReader(archive), &budget, func(entry string, content io.Reader) (err error) {
		_, name, _ := strings.Cut(strings.ReplaceAll(entry, `\`, "/"), "/")
		name = path.Clean(name)
		if !fs.ValidPath(name) || name == "." {
			return fmt.Errorf("its archive has %q, which is outside the chart's folder", entry)
		}
		files[name], err = io.ReadAll(content)
		return err
	})
	if errors.Is(err, tarball.ErrDamaged) {
		return nil, fmt.Errorf("it is not the archive of a chart: %w", err)
	}
	if err != nil {
		return nil, err
	}
	l.files, l.bytes = budget.Files, budget.Bytes
	return l.assemble(files, depth)
}
