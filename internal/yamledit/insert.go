package yamledit

import "strings"

// insertion returns the edit that adds keys and values to a mapping of the source.
func insertion(mapping *Node, written, added []*Node) Edit {
	source := mapping.document.source.Text
	if mapping.isFlow {
		at := skipProperties(source, mapping.offset()) + len("{")
		entries := (&Node{Kind: Mapping, Content: added}).String()
		entries = entries[1 : len(entries)-1]
		if len(written) > 0 {
			entries += ", "
		}
		return Edit{at, at, entries}
	}

	first := written[0].start()
	newLine := mapping.document.lineEnd() + strings.Repeat(" ", mapping.document.columnAt(first))
	entries := blockEntries(added, newLine)

	// The parser does not say where a collection ends, so the entries go after
	// the last value that is one line long, or else before the first key.
	for i := len(written) - 1; i > 0; i -= 2 {
		if value := written[i]; value.alias() == nil && value.Kind == Scalar && value.Original() != "" {
			if start, end := value.extent(); !strings.ContainsFunc(source[start:end], isBreak) {
				at := end + len(firstLine(source[end:]))
				return Edit{at, at, newLine + entries}
			}
		}
	}
	return Edit{first, first, entries + newLine}
}

// start returns where the text at n's own place starts, which for an alias is not the anchor's.
func (n *Node) start() int {
	if n.alias() != nil {
		return n.alias().start
	}
	return n.offset()
}

func blockEntries(content []*Node, newLine string) string {
	var entries []string
	for i := 0; i < len(content); i += 2 {
		key, value := content[i].String(), content[i+1]
		if value.Kind == Mapping && len(value.Content) > 0 {
			entries = append(entries, key+":"+newLine+"  "+blockEntries(value.Content, newLine+"  "))
		} else {
			entries = append(entries, key+": "+value.String())
		}
	}
	return strings.Join(entries, newLine)
}
