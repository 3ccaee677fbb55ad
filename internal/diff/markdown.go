package diff

import (
	"fmt"
	"math"
	"slices"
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

// Markdown returns the result in at most limit bytes. All text from the input is in code blocks, where it means
// nothing. The counts, the coverage and each heading are always there, which takes up to 1 kB. The rest of the room
// goes to the caveats, then to removals and workloads, then to the sections in their order.
func (r Result) Markdown(limit int) string {
	r, closing := r.forReader()
	intro, sections := strings.Join(closing, "\n\n")+"\n\n", r.sections()
	heading := func(s section) string { return "#### " + s.title + "\n\n" }
	room := limit - len(intro)
	whole, essential, granted := make([]int, len(sections)), make([]int, len(sections)), make([]int, len(sections))
	for i, s := range sections {
		room -= len(heading(s)) + noticeRoom
		whole[i] = len(CodeBlock("text", clipped(s.entries), math.MaxInt))
		essential[i] = len(CodeBlock("text", clipped(slices.DeleteFunc(slices.Clone(s.entries), func(e entry) bool { return !e.isEssential })), math.MaxInt))
	}
	// No section may take more than a share until each has had one.
	share := room / max(8, len(sections))
	for i, s := range sections {
		if s.isCaveat {
			essential[i] = min(whole[i], share)
		}
	}
	grant := func(wanted []int, most int) {
		for i := range sections {
			more := max(0, min(wanted[i]-granted[i], most, room))
			granted[i], room = granted[i]+more, room-more
		}
	}
	grant(essential, share)
	grant(essential, room)
	grant(whole, room)
	var text strings.Builder
	for i, s := range sections {
		if granted[i] < whole[i] {
			slices.SortStableFunc(s.entries, func(a, b entry) int { return a.rank() - b.rank() })
		}
		text.WriteString(heading(s) + CodeBlock("text", clipped(s.entries), granted[i]+noticeRoom))
	}
	return intro + text.String()
}

// rank orders the entries of a section that is cut. A long entry must not crowd out many short ones.
func (e entry) rank() (rank int) {
	const long = 20
	if !e.isEssential {
		rank += 2
	}
	if len(e.lines) > long {
		rank++
	}
	return rank
}

// clipped joins the lines of entries, each cut to maxLine.
func clipped(entries []entry) string {
	var text strings.Builder
	for _, e := range entries {
		for _, line := range e.lines {
			if len(line) > maxLine {
				line = strings.ToValidUTF8(line[:maxLine], "") + "… (cut)"
			}
			text.WriteString(line + "\n")
		}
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
