package imagescan

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// maxLabel bounds how far back the label of a word is sought.
const maxLabel = 128

var (
	// candidate is a run of the characters that references, URLs and paths are made of.
	candidate = regexp.MustCompile(`[\w/.*-](?:[\w./:@*+-]*[\w*])?`)
	// labelBefore matches name=, name: and --name, with their quotes.
	labelBefore = regexp.MustCompile(`(?:([\w./:-]+)["']?[ \t]*[=:][ \t]*|(?:^|\s)(--?[\w-]+)[ \t]+)["']?$|\b(image) ["']$`)
	// valueList matches a line of nothing but values and name=value pairs.
	valueList = regexp.MustCompile(`^[\s,;]*(?:(?:[\w./:-]+=)*["']?[\w./:@+-]*["']?[ \t]*(?:[\r\n,;][\s,;]*|$))+$`)
)

// Text walks the text of a file that is not a manifest: YAML, a list of
// variables or a script. The node is a scalar that holds it, called label.
func (s *Scanner) Text(n *yamledit.Node, label string) error {
	s.scalar(n, place{object: &object{root: n}, keys: []string{label}, label: label, promise: setting})
	s.finishLogins(n, kube.Type{}, 0)
	return s.err
}

// text finds references among other words. In a list, such as --flag=value or
// lines of version=image, each is judged as a value. In a script or a sentence
// only those that are called images are rewritten.
func (s *Scanner) text(n *yamledit.Node, p place) []yamledit.Edit {
	masked := blankComments(imageref.MaskTemplates(n.Value, "x"))
	p.siblings = nil
	if !nameOf(p.label).isImage() && isPushCommand(masked) {
		p.left = cmp.Or(p.left, perhapsPush)
	}
	var edits []yamledit.Edit
	offset := 0
	for line := range strings.Lines(masked) {
		if strings.ContainsAny(line, "/:=") {
			edits = append(edits, s.line(n, offset, line, p)...)
		}
		offset += len(line)
	}
	return edits
}

// line handles one line, which starts at offset in n and has its templates masked.
func (s *Scanner) line(n *yamledit.Node, offset int, line string, p place) []yamledit.Edit {
	isCalledImage := nameOf(p.label).isImage()
	isList := isCalledImage || valueList.MatchString(line)
	if !isList {
		p.label, p.keys, p.promise = "", nil, setting
	}
	var edits []yamledit.Edit
	for _, span := range candidate.FindAllStringIndex(line, -1) {
		start, end := span[0], span[1]
		// A plain word can be an image only right after the = of its name.
		if strings.HasPrefix(line[end:], "=") || !strings.ContainsAny(line[start:end], "/:") && !strings.HasSuffix(line[:start], "=") {
			continue
		}
		word, inner := n.Value[offset+start:offset+end], p
		if moves, isURL := s.sourceInText(n, offset+start, word, p); isURL {
			edits = append(edits, moves...)
			continue
		}
		if match := labelBefore.FindStringSubmatch(line[max(0, start-maxLabel):start]); match != nil {
			if label := match[1] + match[2] + match[3]; !isCalledImage || nameOf(label).isPush() {
				inner.label = label
			}
		}
		// In --images=a,b the name holds for the whole list.
		if isList && nameOf(inner.label).isImage() && strings.HasPrefix(line[end:], ",") {
			p.label = inner.label
		}
		if !isList && inner.strength() < hinted {
			inner.left = cmp.Or(inner.reason(), insideText)
		}
		edits = append(edits, s.reference(n, offset+start, word, inner)...)
	}
	return edits
}

var commentLine = regexp.MustCompile(`(?m)^[ \t]*(#|//).*$`)

func blankComments(text string) string {
	return commentLine.ReplaceAllStringFunc(text, func(line string) string { return strings.Repeat(" ", len(line)) })
}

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
