package tarball

import (
	"fmt"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/transform"
)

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

// LimitError says what has passed the limit of a name.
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
