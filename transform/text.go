package transform

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/placeholder"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// substituteText substitutes in a scalar as plain text.
func (s *substituter) substituteText(n *yamledit.Node) {
	if e, ok := s.expander.expand(n, 0, len(n.Value), foreign{}); ok {
		s.patchText(n, e)
	}
}

func (s *substituter) patchText(n *yamledit.Node, e expansion) {
	if len(e.edits) > 0 {
		before := s.beforeChange(n, e)
		n.Patch(e.edits)
		s.record(n, ruleText, before, e)
	}
}

// substituteEnvFile treats each line as the ConfigMap entry that kustomize makes of it.
func (s *substituter) substituteEnvFile(n *yamledit.Node) {
	var all expansion
	start := 0
	for line := range strings.Lines(n.Value) {
		end := start + len(strings.TrimRight(line, "\r\n"))
		if !strings.HasPrefix(strings.TrimLeft(line, "\ufeff \t"), "#") && placeholder.Present(line) {
			if value := s.expandEntry(n, start, end, &all); strings.ContainsAny(value, "\r\n") {
				s.fail(s.placeIn(n, start), rules.LineFeed, "the value has several lines, and an env file has one line for each entry",
					"move the entry to the generator's literals or files, or use %s", advice.Command("build", ""))
			}
		}
		start += len(line)
	}
	s.patchText(n, all)
}

// substituteLiteral handles a generator's KEY=value, of which kustomize drops one pair of quotes.
func (s *substituter) substituteLiteral(n *yamledit.Node) {
	if !s.isOn || !placeholder.Present(n.Text()) {
		return
	}
	var e expansion
	_, written, _ := strings.Cut(n.Value, "=")
	if value := s.expandEntry(n, 0, len(n.Value), &e); isInQuotes(value) && !isInQuotes(written) {
		key, _, _ := strings.Cut(yamledit.Apply(n.Value, e.edits), "=")
		e.edits = []yamledit.Edit{{End: len(n.Value), Text: key + `="` + value + `"`}}
	}
	s.patchText(n, e)
}

func isInQuotes(text string) bool {
	return len(text) >= 2 && text[0] == text[len(text)-1] && (text[0] == '"' || text[0] == '\'')
}

// expandEntry adds the expansion of KEY=value, at n.Value[start:end], to all. It returns the new value.
func (s *substituter) expandEntry(n *yamledit.Node, start, end int, all *expansion) string {
	middle := min(end, start+strings.IndexByte(n.Value[start:end]+"=", '=')+1)
	key, keyOK := s.expander.expand(n, start, middle, foreign{})
	value, valueOK := s.expander.expand(n, middle, end, foreign{})
	if !keyOK || !valueOK {
		return ""
	}
	if strings.Count(key.text, "=") > 1 || strings.ContainsAny(key.text, "\r\n") {
		s.fail(s.placeIn(n, start), rules.WrongType, "the key would hold = or a line feed", "give the variable in it a plain name")
	}
	if s.typist.decodeWorkaround(n, &value, false) {
		value.edits = []yamledit.Edit{{Start: middle, End: end, Text: value.text}}
	}
	for _, part := range []expansion{key, value} {
		all.edits = append(all.edits, part.edits...)
		all.pieces = append(all.pieces, part.pieces...)
		all.add(part.usage)
	}
	return value.text
}
