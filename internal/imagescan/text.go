package imagescan

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// maxLabel bounds how far back the label of a word is sought.
const maxLabel = 128

var (
	// candidate is a run of the characters that references, URLs and paths are made of.
	candidate = regexp.MustCompile(`[\w/.*-](?:[\w./:@*+-]*[\w*])?`)
	// labelBefore matches name=, name: and --name, with their quotes.
	labelBefore = regexp.MustCompile(`(?:([\w./:-]+)["']?[ \t]*[=:][ \t]*|(?:^|\s)(--?[\w-]+)[ \t]+)["']?$`)
	// valueList matches text of nothing but values and name=value pairs.
	valueList = regexp.MustCompile(`^[\s,;]*(?:(?:[\w./:-]+=)*["']?[\w./:@+-]*["']?[ \t]*(?:[\n,;][\s,;]*|$))+$`)
)

// Text walks the text of a file that is not a manifest: YAML, a list of
// variables or a script. The node is a scalar that holds it, called label.
func (s *Scanner) Text(n *yamledit.Node, label string) error {
	s.scalar(n, place{object: &object{root: n}, keys: []string{label}, label: label, promise: setting})
	return s.err
}

// text finds references among other words. In a list, such as --flag=value or
// lines of version=image, each is judged as a value. In a script or a sentence
// only those that are called images are rewritten.
func (s *Scanner) text(n *yamledit.Node, p place) []yamledit.Edit {
	masked := blankComments(imageref.MaskTemplates(n.Value, "x"))
	isList := valueList.MatchString(masked) || nameOf(p.label).isImage()
	if !isList && pushCommand.MatchString(masked) {
		p.left = cmp.Or(p.left, perhapsPush)
	}
	p.siblings = nil

	var edits []yamledit.Edit
	for _, span := range candidate.FindAllStringIndex(masked, -1) {
		start, end := span[0], span[1]
		if strings.HasPrefix(masked[end:], "=") || !strings.ContainsAny(masked[start:end], "/:") {
			continue
		}
		inner := p
		if !isList {
			inner.label, inner.keys, inner.promise = "", nil, setting
		}
		if match := labelBefore.FindStringSubmatch(masked[max(0, start-maxLabel):start]); match != nil {
			if label := match[1] + match[2]; !nameOf(inner.label).isImage() || nameOf(label).isPush() {
				inner.label = label
			}
		}
		if !isList && inner.strength() < hinted {
			inner.left = cmp.Or(inner.reason(), insideText)
		}
		edits = append(edits, s.reference(n, start, n.Value[start:end], inner)...)
	}
	return edits
}

var commentLine = regexp.MustCompile(`(?m)^[ \t]*(#|//).*$`)

func blankComments(text string) string {
	return commentLine.ReplaceAllStringFunc(text, func(line string) string { return strings.Repeat(" ", len(line)) })
}
