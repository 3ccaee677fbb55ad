package transform

import (
	"errors"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// documentFault reports an error of yamledit, in reading or in writing.
func (r *recorder) documentFault(err error) {
	place := Place{File: r.fileName}
	if fault, ok := errors.AsType[*yamledit.Error](err); ok {
		place.Line, place.Column, err = fault.Line, fault.Column, fault.Cause
	}
	switch {
	case errors.Is(err, yamledit.ErrTooLarge):
		r.pastLimit(place, err.Error(), "documentBytes", r.limits.DocumentBytes)
	case errors.Is(err, yamledit.ErrTooManyNodes):
		r.pastLimit(place, err.Error(), "nodes", r.limits.Nodes)
	case errors.Is(err, yamledit.ErrTooDeep):
		r.pastLimit(place, err.Error(), "depth", r.limits.Depth)
	case errors.Is(err, yamledit.ErrUnsafeEdit):
		r.fail(place, rules.UnsafeEdit, err.Error(), "write the value in double quotes, on one line")
	default:
		r.fail(place, rules.Syntax, "invalid YAML: "+err.Error(),
			"check the indentation, quotes and brackets here and just above; if the file is no manifest, %s for it", advice.Pass("exclude", ""))
	}
}
