package yamledit

import (
	"slices"
	"strings"
)

// Remove takes n and its key out of their mapping. A mapping that this leaves empty goes as well.
func (n *Node) Remove() {
	mapping, key := n.parent, n.Key()
	edit := n.removal(key)
	mapping.Content = slices.Delete(mapping.Content, key.Index(), n.Index()+1)
	for i, child := range mapping.Content {
		child.index = int32(i)
	}
	d := n.document
	if d.cuts == nil {
		d.cuts = map[*Node][]Edit{}
	}
	// Between braces, a cut reaches to the next entry that is left, and so takes in earlier cuts.
	others := slices.DeleteFunc(d.cuts[mapping], func(cut Edit) bool { return edit.Start <= cut.Start && cut.End <= edit.End })
	d.cuts[mapping], d.changed, d.intricate = append(others, edit), true, true
	if len(mapping.Content) == 0 && mapping.Key() != nil {
		mapping.Remove()
	}
}

func (n *Node) removal(key *Node) Edit {
	source, siblings := n.document.source.Text, n.parent.Content
	start, end := key.start(), n.end()
	switch {
	case n.parent.isFlow && n.Index()+1 < len(siblings):
		end = siblings[n.index+1].start()
	case n.parent.isFlow && key.index > 0:
		start = siblings[key.index-1].end()
	case !n.parent.isFlow:
		start = strings.LastIndexByte(source[:start], '\n') + 1
		if source[end-1] != '\n' {
			end = min(len(source), end+strings.IndexByte(source[end:]+"\n", '\n')+1)
		}
	}
	return Edit{Start: start, End: end}
}

// Clear turns a list or a map into null, so that it can be set as a scalar can.
func (n *Node) Clear() {
	source, text := n.document.source.Text, &scalarText{}
	start, end := skipProperties(source, n.offset()), n.end()
	if n.alias() == nil && !n.isFlow {
		// A block may stand at its key's indentation, where no other value can.
		if key := n.Key(); key != nil {
			start, text.surroundings().lead = key.end()+strings.IndexByte(source[key.end():], ':')+1, " "
		}
		end = len(strings.TrimRight(source[:end], " \t\r\n"))
	}
	text.start, text.end = int32(start), int32(end)
	n.setRare("", n.alias())
	n.Kind, n.Content, n.scalar, n.document.intricate = Scalar, nil, text, true
	n.SetLiteral("null")
}

// end returns where the source text at n's own place ends.
func (n *Node) end() int {
	switch {
	case n.alias() != nil:
		return n.alias().end
	case n.scalar != nil || n.Kind == Scalar:
		_, end := n.extent()
		return end
	}
	source := n.document.source.Text
	end := skipProperties(source, n.offset()) + len("{")
	if written := n.written(); len(written) > 0 {
		end = written[len(written)-1].end()
	}
	for _, cut := range n.document.cuts[n] {
		end = max(end, cut.End)
	}
	for n.isFlow && end < len(source) {
		end++
		if source[end-1] == '#' {
			end += len(firstLine(source[end:]))
		} else if source[end-1] == ']' || source[end-1] == '}' {
			break
		}
	}
	return end
}
