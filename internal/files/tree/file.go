package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// ReadFile is ReadAll for a file by its name.
func ReadFile(name string, limits transform.Limits, faults *fault.List) ([]byte, bool) {
	file, err := os.Open(name)
	if err != nil {
		faults.Unreadable(name, err)
		return nil, false
	}
	defer file.Close()
	return ReadAll(name, file, limits, faults)
}

// ReadAll reads one file, but no further than its limit. It returns false after adding a fault.
func ReadAll(name string, content io.Reader, limits transform.Limits, faults *fault.List) ([]byte, bool) {
	data, err := readAtMost(content, int64(limits.WithDefaults().FileBytes)+1)
	if err != nil {
		faults.Unreadable(name, err)
		return nil, false
	}
	tooLarge := limits.Check(filepath.ToSlash(name), len(data), 0, 0)
	*faults = append(*faults, tooLarge...)
	return data, tooLarge == nil
}

// readAtMost allocates only once for a file of known size.
func readAtMost(content io.Reader, limit int64) ([]byte, error) {
	limited := io.LimitReader(content, limit)
	file, ok := content.(fs.File)
	if !ok {
		return io.ReadAll(limited)
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return io.ReadAll(limited)
	}
	// The byte to spare shows the end, or that the file has grown.
	data := make([]byte, min(info.Size()+1, limit))
	length, err := io.ReadFull(limited, data)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return data[:length], nil
	case err != nil:
		return nil, err
	}
	rest, err := io.ReadAll(limited)
	return append(data, rest...), err
}

// DocumentLimits returns the limits that hold for each document of a file.
func DocumentLimits(limits transform.Limits) yamledit.Limits {
	limits = limits.WithDefaults()
	return yamledit.Limits{Bytes: limits.DocumentBytes, Nodes: limits.Nodes, Depth: limits.Depth}
}
