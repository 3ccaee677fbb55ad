package diff

import (
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/report"
)

// CommentLimit is a size in bytes that fits a comment on GitHub, with room for a heading and a marker.
const CommentLimit = 64_000

const (
	cutNotice = "Truncated to fit GitHub's limit. Lines left out: %d.\n\n"
	// noticeRoom holds cutNotice with any number.
	noticeRoom = len(cutNotice) + 10
	// maxLine keeps one long value from using up the room of many objects.
	maxLine = 1000
	// maxBackticks bounds a fence, which must be longer than any run in its block, and which GitHub counts only up to 255.
	maxBackticks = 200
)

// Markdown returns the result in at most limit bytes. All text from the input
// is in code blocks, where it means nothing. The counts, the coverage and each heading are
// always there, which takes up to 1 kB; the rest of the room goes to the sections in their order.
func (r Result) Markdown(limit int) string {
	intro, sections := strings.Join(r.closing(), "\n\n")+"\n\n", r.sections()
	blocks := make([]string, len(sections))
	heading := func(s section) string { return "#### " + s.title + "\n\n" }
	room := limit - len(intro)
	for _, s := range sections {
		room -= len(heading(s)) + noticeRoom
	}
	// The caveats get their room first, but only a part of it.
	for _, isCaveat := range []bool{true, false} {
		for i, s := range sections {
			if s.isCaveat != isCaveat {
				continue
			}
			share := room
			if isCaveat {
				share /= 8
			}
			blocks[i] = CodeBlock("text", clipped(s.lines), share+noticeRoom)
			room -= len(blocks[i]) - noticeRoom
		}
	}
	var text strings.Builder
	for i, s := range sections {
		text.WriteString(heading(s) + blocks[i])
	}
	return intro + text.String()
}

// clipped joins lines, each cut to maxLine.
func clipped(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		if len(line) > maxLine {
			line = strings.ToValidUTF8(line[:maxLine], "") + "… (cut)"
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

// CodeBlock returns a block that no text can break out of. It has as many whole
// lines as fit in limit bytes, and says how many are left out.
func CodeBlock(language, text string, limit int) string {
	var kept strings.Builder
	fence, omitted := "```", 0
	for line := range strings.Lines(report.PrintableLines(text)) {
		line = strings.TrimSuffix(line, "\n") + "\n"
		needed := fence
		for len(needed) <= maxBackticks && strings.Contains(line, needed) {
			needed += "`"
		}
		size := 2*len(needed) + len(language) + len("\n\n\n") + kept.Len() + len(line) + noticeRoom
		if omitted > 0 || size > limit || len(needed) > maxBackticks {
			omitted++
			continue
		}
		fence = needed
		kept.WriteString(line)
	}
	block := ""
	if kept.Len() > 0 {
		block = fence + language + "\n" + kept.String() + fence + "\n\n"
	}
	if omitted > 0 {
		block += fmt.Sprintf(cutNotice, omitted)
	}
	return block
}
