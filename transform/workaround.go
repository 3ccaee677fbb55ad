package transform

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// decodeWorkaround undoes the quotes or the !!str that people put into values
// to get a string past Flux. It reports whether e now holds the decoded text.
func (s *scope) decodeWorkaround(n *yamledit.Node, e *expansion, isQuoted bool) bool {
	// Marks that the author wrote inside a scalar are text, to Flux as well.
	if e.unfinished || !e.opensWithValue || strings.ContainsAny(e.text, "\r\n") {
		return false
	}
	rest, tagged := strings.CutPrefix(e.text, "!!str ")
	if tagged {
		rest = strings.TrimSpace(rest)
	}
	decoded, hasMarks := yamledit.Unquote(rest)
	switch {
	case hasMarks && !tagged && isQuoted && e.isOneValue:
		s.warn(s.place(n), rules.Differs, "the quotation marks in the variable's value are kept, where Flux drops them",
			"if they are no part of the value, remove them from the variable, or remove the quotes around the placeholder")
		e.mayDiffer = true
		return false
	case hasMarks:
		e.text = decoded
	case tagged:
		e.text = rest
	default:
		return false
	}
	return true
}
