package diff

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/flux-transform/flux-transform/internal/report"
)

// These bound what the text and the Markdown show of one value. They only get values that hold no secret.
const (
	// longLine is the length from which a line is shown by the parts that changed, each with nearBytes on both sides.
	longLine, nearBytes = 200, 30
	// largeLine is the length from which a line is shown by its start and its size.
	largeLine = 400
	// maxChanged is how many lines of one text, or fields of one new or removed collection, are listed.
	maxChanged = 100
)

// describe returns the lines that show a change, without a final line feed.
func (f FieldChange) describe() string {
	if f.Lines != "" {
		lines := append([]string{report.Printable("~ " + f.Path + ":")}, printableLines("    ", shortenHunks(f.Lines))...)
		return strings.Join(lines, "\n")
	}
	before, after := shorten(f.Before, f.After)
	return describe(f.Path, before, after)
}

// describe returns the line for a field. A side that is empty does not exist.
func describe(path, before, after string) string {
	switch {
	case before == "":
		return report.Printable("+ " + path + ": " + after)
	case after == "":
		return report.Printable("- " + path + ": " + before)
	default:
		return report.Printable("~ " + path + ": " + before + " -> " + after)
	}
}

// shorten returns two versions of a line, each as short as a reader needs it. Either may be empty.
func shorten(before, after string) (string, string) {
	if max(len(before), len(after)) < longLine {
		return before, after
	}
	oldParts, newParts := changedParts(before, after)
	return clip(oldParts, before), clip(newParts, after)
}

// changedParts returns two texts with an ellipsis in place of what they share, unless that is near a change.
func changedParts(before, after string) (string, string) {
	var oldParts, newParts strings.Builder
	end := 0
	share := func(text string, keepsStart, keepsEnd int) {
		if len(text) > keepsStart+keepsEnd+nearBytes {
			text = strings.ToValidUTF8(text[:keepsStart]+"…"+text[len(text)-keepsEnd:], "")
		}
		oldParts.WriteString(text)
		newParts.WriteString(text)
	}
	near := 0 // Nothing has changed before the first edit.
	for _, edit := range udiff.Strings(before, after) {
		share(before[end:edit.Start], near, nearBytes)
		oldParts.WriteString(before[edit.Start:edit.End])
		newParts.WriteString(edit.New)
		end, near = edit.End, nearBytes
	}
	share(before[end:], near, 0)
	return oldParts.String(), newParts.String()
}

// clip returns the parts of a line, or if they are too long their start and the size of the whole line.
func clip(parts, whole string) string {
	if len(parts) < longLine {
		return parts
	}
	if _, err := base64.StdEncoding.DecodeString(strings.Trim(whole, `" `)); err == nil {
		return "(" + size(len(whole)) + " of base64)"
	}
	if len(parts) < largeLine {
		return parts
	}
	return strings.ToValidUTF8(parts[:longLine], "") + "… (" + size(len(whole)) + ")"
}

// shortenHunks shortens each line of a unified diff. It pairs the removed lines with the added ones that follow them.
func shortenHunks(unified string) string {
	lines := strings.Split(strings.TrimSuffix(unified, "\n"), "\n")
	isDone := make([]bool, len(lines))
	skip := func(i int, marks string) int {
		for i < len(lines) && strings.IndexAny(lines[i], marks) == 0 {
			i++
		}
		return i
	}
	for i, line := range lines {
		if isDone[i] {
			continue
		}
		other := skip(i, `-\`) // A backslash starts the remark on a missing line feed.
		for other < len(lines) && isDone[other] {
			other++
		}
		if line[0] == '-' && other < len(lines) && lines[other][0] == '+' {
			before, after := shorten(line[1:], lines[other][1:])
			lines[i], lines[other], isDone[other] = "-"+before, "+"+after, true
		} else {
			lines[i] = line[:1] + clip(line[1:], line[1:])
		}
	}
	return strings.Join(lines, "\n")
}

// bySize returns the line for a change of binary data, or of too many lines. It is empty for any other.
func (f FieldChange) bySize(before, after string, isBinary bool) string {
	count := strings.Count(f.Lines, "\n+") + strings.Count(f.Lines, "\n-")
	if !isBinary && count <= maxChanged || before+after == "" {
		return ""
	}
	sizeOf := func(text string) string {
		switch {
		case text == "":
			return ""
		case isBinary:
			data, _ := base64.StdEncoding.DecodeString(text) // The API server refuses what is not base64.
			return "(" + size(len(data)) + " of binary data)"
		default:
			return "(" + size(len(text)) + " of text)"
		}
	}
	line := describe(f.Path, sizeOf(before), sizeOf(after))
	if !isBinary {
		line += fmt.Sprintf(", %d lines differ", count)
	}
	return line
}

func size(bytes int) string {
	if bytes < 10_000 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	return fmt.Sprintf("%d kB", bytes/1000)
}
