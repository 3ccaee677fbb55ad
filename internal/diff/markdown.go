package diff

import (
	"fmt"
	"math"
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

// Markdown returns the result in at most limit bytes, or whole if limit is 0. All text from the input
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
			lines, share := s.lines, room
			if isCaveat {
				share /= 8
			}
			if limit == 0 {
				share = math.MaxInt32
			} else {
				lines = clipped(lines)
			}
			blocks[i] = CodeBlock("text", strings.Join(lines, "\n"), share+noticeRoom)
			room -= len(blocks[i]) - noticeRoom
		}
	}
	var text strings.Builder
	for i, s := range sections {
		text.WriteString(heading(s) + blocks[i])
	}
	return intro + text.String()
}

func clipped(lines []string) []string {
	short := make([]string, len(lines))
	for i, line := range lines {
		short[i] = line
		if len(line) > maxLine {
			short[i] = strings.ToValidUTF8(line[:maxLine], "") + "… (cut)"
		}
	}
	return short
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
