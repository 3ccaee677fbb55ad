package transform

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// substituteFile substitutes in a whole file: as YAML if it holds Helm values, or else as plain text.
func (s *substituter) substituteFile(n *yamledit.Node) {
	if s.values.generatorFiles()[s.fileName] {
		if documents := parseYAMLText(n, 0); documents != nil {
			s.substituteYAML(n, documents, slot{})
			return
		}
	}
	if e, ok := s.expander.expand(n, 0, len(n.Value), foreign{}); ok {
		s.patchText(n, e)
	}
}

// parseYAMLText parses a scalar's value from an offset on. It returns nil unless that is nothing but maps and JSON patches.
func parseYAMLText(n *yamledit.Node, offset int) (documents []*yamledit.Document) {
	for source := range (yamledit.Source{Text: n.Text()[offset:], Offset: offset, Line: 1}).Documents() {
		document, err := n.ParseEmbedded(source)
		switch {
		case err != nil, document.Root != nil && document.Root.Kind != yamledit.Mapping && !kube.IsJSONPatch(document.Root):
			return nil
		case document.Root != nil:
			documents = append(documents, document)
		}
	}
	return documents
}

// substituteYAML types the values in the documents that a scalar holds, and writes them back into it.
func (s *substituter) substituteYAML(n *yamledit.Node, documents []*yamledit.Document, at slot) {
	secrets := len(s.secrets)
	at.inText = true
	for _, document := range documents {
		if kube.IsPatchText(n) {
			s.substitutePatch(document.Root, layout.DeclaredTarget(n.Parent().Get("target"), document.Root), at)
		} else {
			s.substitute(document.Root, at)
		}
	}
	if len(s.secrets) > secrets {
		s.secrets[n] = true
	}
	if err := n.WriteEmbedded(documents); err != nil {
		s.documentFault(err)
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
func (s *substituter) substituteLiteral(generator, n *yamledit.Node) {
	if !s.isOn || !placeholder.Present(n.Text()) {
		return
	}
	key, written, _ := strings.Cut(n.Value, "=")
	if !placeholder.Present(key) && s.values.isNamedInGenerator(generator, key) {
		if documents := parseYAMLText(n, len(n.Value)-len(written)); documents != nil {
			s.substituteYAML(n, documents, slot{})
			return
		}
	}
	var e expansion
	if value := s.expandEntry(n, 0, len(n.Value), &e); isInQuotes(value) && !isInQuotes(written) {
		key, _, _ = strings.Cut(yamledit.Apply(n.Value, e.edits), "=")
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
