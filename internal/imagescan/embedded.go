package imagescan

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// maxEmbedding bounds YAML inside a string inside YAML.
const maxEmbedding = 4

var versionedReference = regexp.MustCompile(`\.\w+(:\d+)?/[\w./-]+[:@]\w`)

// embedded walks a string that is YAML or JSON, and reports false if it must be searched as plain text.
func (s *Scanner) embedded(n *yamledit.Node, p place) bool {
	text := n.Value
	if !mentionsImage(text) && !mentionsImage(p.label) && !containsAny(text, "registry", "Registry") && !versionedReference.MatchString(text) {
		return true
	}
	if p.depth == maxEmbedding || !containsAny(text, ": ", `":`, "- ") && text[0] != '[' {
		return false
	}
	var documents []*yamledit.Document
	for _, source := range yamledit.Split(text) {
		document, err := n.ParseEmbedded(source)
		if err != nil || document.Root.Is(yamledit.Scalar) || isScript(document.Root) {
			return false
		}
		documents = append(documents, document)
	}

	p.depth, p.promise = p.depth+1, min(p.promise, setting)
	p.inHelmValues = p.inHelmValues || strings.Contains(p.key(), "values")
	for _, document := range documents {
		if document.Root != nil {
			s.walk(document.Root, p)
		}
	}
	s.err = cmp.Or(s.err, n.WriteEmbedded(documents))
	return true
}

// isScript recognises text that is a mapping only by chance: echo done: now.
func isScript(root *yamledit.Node) bool {
	for key := range root.Entries() {
		if key.Style == yamledit.Plain && strings.ContainsAny(key.Value, " =") {
			return true
		}
	}
	return false
}
