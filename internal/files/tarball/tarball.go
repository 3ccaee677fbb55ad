// Package tarball reads tar.gz archives within the limits.
package tarball

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// ErrDamaged is wrapped by the error for input that is no tar.gz archive, or not all of one.
var ErrDamaged = errors.New("it is no tar.gz archive, or a damaged one")

// Walk calls visit for each regular file, and skips folders and links, as Flux does. A name may lead anywhere.
// It stops with a *LimitError before it reads a file that is past a limit.
func Walk(archive io.Reader, budget *Budget, visit func(name string, content io.Reader) error) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return damaged(err)
	}
	stream := &meter{reader: unzipped, budget: budget}
	entries := tar.NewReader(stream)
	for others := 0; ; {
		stream.free += usualHeader
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return damaged(err)
		}
		stream.free = 0
		isRegular := header.Typeflag != tar.TypeXGlobalHeader && header.FileInfo().Mode().IsRegular()
		if !isRegular && header.Size == 0 && others < budget.Limits.WithDefaults().Files {
			others++ // Folders do not count as files, but their number is bounded too.
			continue
		}
		if err := budget.Add(header.Name, header.Size); err != nil {
			return err
		}
		stream.free = header.Size
		if isRegular {
			if err := visit(header.Name, content{entries}); err != nil {
				return err
			}
		}
	}
}

// Check checks an archive against the limits.
func Check(archive io.Reader, budget *Budget) error {
	return Walk(archive, budget, func(string, io.Reader) error { return nil })
}

// usualHeader is room for the padding of one entry and the headers of the next, with a long name.
const usualHeader = 2 << 10

// meter counts unusual headers against the budget while they are read, since tar reads any number without naming an entry.
type meter struct {
	reader io.Reader
	budget *Budget
	// free is how many bytes may be read that are counted already, or need not be.
	free int64
}

func (m *meter) Read(into []byte) (int, error) {
	length, err := m.reader.Read(into)
	beyond := max(0, int64(length)-m.free)
	m.free -= int64(length) - beyond
	if tooLarge := m.budget.addBytes(int(beyond), "the archive's headers are larger than its paths need"); tooLarge != nil {
		return 0, tooLarge
	}
	return length, err
}

// content tells a fault of the archive from one of the place that a file is copied to.
type content struct{ io.Reader }

func (c content) Read(into []byte) (int, error) {
	length, err := c.Reader.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return length, err
}

func damaged(err error) error {
	if errors.As(err, new(*LimitError)) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}

// Budget counts files against the limits. Several archives and folders may share one.
type Budget struct {
	Limits transform.Limits
	// Files and Bytes are what has been counted.
	Files, Bytes int
}

// Add counts one file. Its error is a *LimitError.
func (b *Budget) Add(name string, size int64) error {
	limits := b.Limits.WithDefaults()
	if size > int64(limits.FileBytes) {
		return &LimitError{fmt.Sprintf("the file %.200q is too large", name), "fileBytes", limits.FileBytes}
	}
	b.Files++
	if b.Files > limits.Files {
		return &LimitError{"there are too many files", "files", limits.Files}
	}
	return b.addBytes(int(size), "the files are too large together")
}

func (b *Budget) addBytes(size int, what string) error {
	b.Bytes += size
	if limit := b.Limits.WithDefaults().TreeBytes; b.Bytes > limit {
		return &LimitError{what, "treeBytes", limit}
	}
	return nil
}

// LimitError says what is too large, and the name and value of the limit.
type LimitError struct {
	What, Limit string
	Max         int
}

func (e *LimitError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the error as a transform.Diagnostic without a place.
func (e *LimitError) Unwrap() error {
	var faults fault.List
	faults.PastLimit(transform.Place{}, e.What, e.Limit, e.Max)
	return faults[0]
}
