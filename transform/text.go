package transform

import (
	"path"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/placeholder"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// textFile transforms a generator's input, or other text that is not YAML.
func (s *scope) textFile(document *yamledit.Document) {
	n := document.Root
	use := s.layout.Use(layout.Part{File: s.file.Name, Offset: layout.WholeFile})
	s.unlessOptedOut(use, kube.NoSubstitution, n, func() {
		switch {
		case !s.substitutes():
		case s.file.role == layout.EnvInput:
			s.substituteEnvFile(n)
		default:
			if e, ok := s.expand(n, 0, len(n.Value), foreign{}); ok {
				s.patchText(n, e)
			}
		}
	})
	s.mirrorText(use, n, path.Base(s.file.Name))
	s.finish(document)
}

func (s *scope) patchText(n *yamledit.Node, e expansion) {
	if len(e.edits) > 0 {
		before := s.beforeChange(n, e)
		n.Patch(e.edits)
		s.record(n, ruleText, before, e)
	}
}

// substituteEnvFile treats each line as the ConfigMap entry that kustomize makes of it.
func (s *scope) substituteEnvFile(n *yamledit.Node) {
	var all expansion
	start := 0
	for line := range strings.Lines(n.Value) {
		end := start + len(strings.TrimRight(line, "\r\n"))
		if !strings.HasPrefix(strings.TrimLeft(line, "\ufeff \t"), "#") && placeholder.Present(line) {
			if value := s.expandEntry(n, start, end, &all); strings.ContainsAny(value, "\r\n") {
				s.fail(s.placeAt(n, n.PositionAt(start)), rules.LineFeed, "the value has several lines, and an env file has one line for each entry",
					"move the entry to the generator's literals or files, or use %s", advice.Command("build", ""))
			}
		}
		start += len(line)
	}
	s.patchText(n, all)
}

// substituteLiteral handles a generator's KEY=value, of which kustomize drops one pair of quotes.
func (s *scope) substituteLiteral(n *yamledit.Node) {
	if !s.substitutes() || !placeholder.Present(n.Text()) {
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
func (s *scope) expandEntry(n *yamledit.Node, start, end int, all *expansion) string {
	middle := min(end, start+strings.IndexByte(n.Value[start:end]+"=", '=')+1)
	key, keyOK := s.expand(n, start, middle, foreign{})
	value, valueOK := s.expand(n, middle, end, foreign{})
	if !keyOK || !valueOK {
		return ""
	}
	if strings.Count(key.text, "=") > 1 || strings.ContainsAny(key.text, "\r\n") {
		s.fail(s.placeAt(n, n.PositionAt(start)), rules.WrongType, "the key would hold = or a line feed", "give the variable in it a plain name")
	}
	if s.decodeWorkaround(n, &value, false) {
		value.edits = []yamledit.Edit{{Start: middle, End: end, Text: value.text}}
	}
	for _, part := range []expansion{key, value} {
		all.edits = append(all.edits, part.edits...)
		all.pieces = append(all.pieces, part.pieces...)
		all.add(part.usage)
	}
	return value.text
}
