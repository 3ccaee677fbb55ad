package transform

import (
	"cmp"
	"slices"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

func (s *scope) place(n *yamledit.Node) Place { return s.placeAt(n, n.Position()) }

func (s *scope) placeAt(n *yamledit.Node, position yamledit.Position) Place {
	if s.named != s.object {
		s.named, s.name = s.object, kube.Name(s.object)
	}
	return Place{
		File: s.file.Name, Line: position.Line, Column: position.Column,
		Object: s.name, Field: n.Path(s.object),
	}
}

func (s *scope) fail(place Place, rule, message, fix string, terms ...advice.Term) {
	s.diagnostics = append(s.diagnostics, Diagnostic{Place: place, Severity: SeverityError, Rule: rule, Message: message}.advised(fix, terms...))
}

func (s *scope) warn(place Place, rule, message, fix string, terms ...advice.Term) {
	s.diagnostics = append(s.diagnostics, Diagnostic{Place: place, Severity: SeverityWarning, Rule: rule, Message: message}.advised(fix, terms...))
}

func (s *scope) outputTooLarge(place Place) {
	s.diagnostics = append(s.diagnostics, limitFault(place, "the document grows too large", "outputBytes", s.options.Limits.OutputBytes))
}

// beforeChange returns the text to record as what n was.
func (s *scope) beforeChange(n *yamledit.Node, e expansion) string {
	// The text around a placeholder in a Secret is secret too.
	if !s.keepsChanges || e.pieces != nil || s.objectType.IsCore("Secret") && !e.whole {
		return ""
	}
	return n.String()
}

// record notes that n has been given the result of e.
func (s *scope) record(n *yamledit.Node, rule, before string, e expansion) {
	if e.secret {
		if s.secrets == nil {
			s.secrets = map[*yamledit.Node]bool{}
		}
		s.secrets[n], s.holdsSecret = true, true
	}
	switch {
	case e.pieces != nil:
		s.note(e.pieces...)
	case len(e.edits) == 0:
	case s.keepsChanges:
		e.secret = e.secret || before == ""
		s.note(s.change(s.place(n), rule, before, n.String(), e.usage))
	default:
		s.changed++
	}
}

func (s *scope) note(changes ...Change) {
	if s.changed += len(changes); s.keepsChanges {
		s.changes = append(s.changes, changes...)
	}
}

func (s *scope) change(place Place, rule, before, after string, used usage) Change {
	if used.secret {
		after = ""
	}
	return Change{Place: place, Rule: rule, Before: before, After: after, Variables: used.variables, Secret: used.secret}
}

// maxShown bounds a value in a message, in characters.
const maxShown = 60

// shown returns text as a message may quote it.
func shown(text string, isSecret bool) string {
	if isSecret {
		return "a secret value"
	}
	return yamledit.Quote(shortened(text))
}

func shortened(text string) string {
	count := 0
	for i := range text {
		if count++; count > maxShown {
			return text[:i] + "…"
		}
	}
	return text
}

// withSourceLines sorts a part's diagnostics and adds their lines.
func (r *run) withSourceLines(p *part, diagnostics []Diagnostic) []Diagnostic {
	if len(diagnostics) == 0 {
		return nil
	}
	slices.SortStableFunc(diagnostics, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	rest, number := diagnostics, p.text.Line
	for line := range r.secretValues.Lines(p.documents()) {
		for ; len(rest) > 0 && rest[0].Line <= number; rest = rest[1:] {
			if rest[0].Line == number {
				rest[0].Source = line
			}
		}
		if number++; len(rest) == 0 {
			break
		}
	}
	return diagnostics
}

// withoutRepeats keeps one diagnostic for text that aliases use again, and one
// for each variable of a file.
func withoutRepeats(diagnostics []Diagnostic) []Diagnostic {
	type identity struct {
		line, column int
		message      string
	}
	seen := map[identity]bool{}
	return slices.DeleteFunc(diagnostics, func(d Diagnostic) bool {
		key := identity{d.Line, d.Column, d.Message}
		if d.Rule == rules.Undefined || d.Rule == rules.Conflict || d.Rule == rules.NotTransformed {
			key = identity{message: d.Message}
		}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// about names the variable of the last diagnostic.
func (s *scope) about(variable string) { s.diagnostics[len(s.diagnostics)-1].Variable = variable }
