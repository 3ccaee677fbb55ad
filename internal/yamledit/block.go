package yamledit

import "strings"

// IndentLines indents each line of text but the first. Empty lines stay
// empty, which for the last one depends on the text that will follow.
func IndentLines(text, indent, following string) string {
	lines := strings.Split(text, "\n")
	continues := following != "" && following[0] != '\n' && !strings.HasPrefix(following, "\r\n")
	for i := 1; i < len(lines); i++ {
		if lines[i] != "" || i == len(lines)-1 && continues {
			lines[i] = indent + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}

func isUnfitForBlock(c rune) bool { return c != '\n' && c != '\t' && !isPrintable(c) }

// blockHeader splits the first line of a block scalar into "|-" and " # comment".
func blockHeader(raw string) (indicators, comment string) {
	line := firstLine(raw)
	comment = strings.TrimLeft(line, "|>+-123456789")
	return line[:len(line)-len(comment)], comment
}

// blockIndent returns the indentation that the spelling adds to the value's lines.
func blockIndent(raw, value string) string {
	width := firstIndent(raw[len(firstLine(raw)):]) - firstIndent(value)
	return strings.Repeat(" ", max(1, width))
}

func firstIndent(text string) int {
	for line := range strings.Lines(text) {
		if strings.TrimFunc(line, isSpace) != "" {
			return len(line) - len(strings.TrimLeft(line, " "))
		}
	}
	return 0
}

// blockParentIndent returns the indentation that a digit in the header counts from.
func blockParentIndent(raw, value string) string {
	indicators, _ := blockHeader(raw)
	digit := strings.Trim(indicators, "|>+-")
	if digit == "" {
		return ""
	}
	indent := blockIndent(raw, value)
	return indent[min(len(indent), int(digit[0]-'0')):]
}

// blockTail returns what must stay of a block scalar when its text moves to the header's line.
func blockTail(raw string) string {
	_, comment := blockHeader(raw)
	return comment + trailingBreaks(raw)
}

func trailingBreaks(raw string) string {
	blank := raw[len(strings.TrimRightFunc(raw, isSpace)):]
	return strings.NewReplacer(" ", "", "\t", "").Replace(blank)
}

// setBlock spells value as a new literal block, if one can hold it.
func (n *Node) setBlock(value string) bool {
	body := strings.TrimRight(value, "\n")
	if body == "" || isSpace(rune(body[0])) || strings.ContainsFunc(body, isUnfitForBlock) {
		return false
	}
	old, lineEnd := n.text().raw, n.document.lineEnd()
	_, comment := blockHeader(old)
	header, ending := "|", trailingBreaks(old)
	switch feeds := len(value) - len(body); {
	case feeds == 0:
		header = "|-"
	case feeds > 1:
		header, ending = "|+", strings.Repeat(lineEnd, feeds)
	case ending == "":
		ending = lineEnd
	}
	lines := IndentLines("\n"+body, blockIndent(old, n.Value), "")
	raw := header + comment + strings.ReplaceAll(lines, "\n", lineEnd) + ending
	if !n.readsAs(raw, value) {
		return false
	}
	n.setSpelling(raw, value, Block)
	return true
}
