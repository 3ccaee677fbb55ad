package transform

import (
	"errors"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// unreadable decides whether a document that does not parse is a fault.
func (s *scope) unreadable(err error) {
	switch {
	case !s.file.isOptional():
		s.documentFault(err)
	case !hasTypeField(s.source.Text):
	case isTemplate(s.file.text):
		if s.substitutes() || s.mirrors() {
			s.warn(Place{File: s.file.Name, Line: s.source.Line, Column: 1}, rules.NotTransformed,
				"this looks like a template and is not valid YAML, so it is copied as it is", "%s for it to silence this", advice.Pass("exclude", ""))
		}
	default:
		s.documentFault(err)
	}
}

func (s *scope) documentFault(err error) {
	place := Place{File: s.file.Name}
	if fault, ok := errors.AsType[*yamledit.Error](err); ok {
		place.Line, place.Column, err = fault.Line, fault.Column, fault.Cause
	}
	limits := s.options.Limits
	switch {
	case errors.Is(err, yamledit.ErrTooLarge):
		s.diagnostics = append(s.diagnostics, limitFault(place, err.Error(), "documentBytes", limits.DocumentBytes))
	case errors.Is(err, yamledit.ErrTooManyNodes):
		s.diagnostics = append(s.diagnostics, limitFault(place, err.Error(), "nodes", limits.Nodes))
	case errors.Is(err, yamledit.ErrTooDeep):
		s.diagnostics = append(s.diagnostics, limitFault(place, err.Error(), "depth", limits.Depth))
	case errors.Is(err, yamledit.ErrUnsafeEdit):
		s.fail(place, rules.UnsafeEdit, err.Error(), "write the value in double quotes, on one line")
	default:
		s.fail(place, rules.Syntax, "invalid YAML: "+err.Error(),
			"check the indentation, quotes and brackets here and just above; if the file is no manifest, %s for it", advice.Pass("exclude", ""))
	}
}
