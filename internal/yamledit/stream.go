package yamledit

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\ufeff"

// Decode returns a file's text. UTF-16, known by its byte order mark, becomes
// UTF-8 without one. Anything else stays as it is, and so does damaged UTF-16, for Parse to refuse.
func Decode[T string | []byte](content T) string {
	data, order := string(content), unicode.LittleEndian
	if strings.HasPrefix(data, "\xfe\xff") {
		order = unicode.BigEndian
	} else if !strings.HasPrefix(data, "\xff\xfe") {
		return data
	}
	// The decoder has no errors: it puts U+FFFD for what is damaged.
	encoding := unicode.UTF16(order, unicode.UseBOM)
	text, _ := encoding.NewDecoder().String(data)
	if again, _ := encoding.NewEncoder().String(text); text != "" && again != data {
		return data
	}
	return text
}

// Source is the text of one document, with its markers and comments.
type Source struct {
	Text string
	// Offset and Line are where Text starts in its stream. Lines count from 1.
	Offset, Line int
}

// Split cuts a stream into documents. Together they are the whole stream.
func Split(stream string) []Source { return slices.Collect(Source{Text: stream, Line: 1}.Documents()) }

// Documents is Split, one at a time, for a piece of a stream that starts with a document.
func (s Source) Documents() iter.Seq[Source] {
	return func(yield func(Source) bool) {
		for s := s; s.Text != ""; {
			length, lines := firstDocument(s.Text)
			if !yield(Source{s.Text[:length], s.Offset, s.Line}) {
				return
			}
			s = Source{s.Text[length:], s.Offset + length, s.Line + lines}
		}
	}
}

// firstDocument measures the document that a stream starts with.
func firstDocument(stream string) (length, lines int) {
	hasMarker, hasContent := false, false
	for full := range strings.Lines(stream) {
		// Files that were joined keep a byte order mark in mid-stream.
		line, hasMark := strings.CutPrefix(full, byteOrderMark)
		starts := isMarker(line, "---")
		if length > 0 && (starts && (hasMarker || hasContent) || hasMark && !hasContent) {
			break
		}
		length, lines = length+len(full), lines+1
		switch {
		case starts:
			hasMarker = true
		case isMarker(line, "..."):
			return length, lines
		case !hasContent:
			hasContent = !isBlankOrComment(line) && line[0] != '%'
		}
	}
	return length, lines
}

// Join makes one stream of several. A single stream stays as it is.
func Join[T string | []byte](streams []T) T {
	if len(streams) == 1 {
		return streams[0]
	}
	size := 0
	for _, stream := range streams {
		size += len("\n---\n") + len(stream)
	}
	joined := bytes.NewBuffer(make([]byte, 0, size))
	for _, content := range streams {
		stream := string(content)
		if joined.Len() > 0 {
			stream = strings.TrimPrefix(stream, byteOrderMark)
			if !bytes.HasSuffix(joined.Bytes(), []byte("\n")) {
				joined.WriteByte('\n')
			}
			switch first := firstContentLine(stream); {
			case strings.HasPrefix(first, "%"):
				joined.WriteString("...\n")
			case first != "" && !isMarker(first, "---"):
				joined.WriteString("---\n")
			}
		}
		joined.WriteString(stream)
	}
	return T(joined.Bytes())
}

func firstContentLine(text string) string {
	for line := range strings.Lines(text) {
		if !isBlankOrComment(line) {
			return line
		}
	}
	return ""
}

func isMarker(line, marker string) bool {
	rest, ok := strings.CutPrefix(line, marker)
	return ok && (rest == "" || strings.IndexByte(" \t\r\n", rest[0]) >= 0)
}

func isBlankOrComment(line string) bool {
	line = strings.TrimLeft(line, " \t\r\n")
	return line == "" || line[0] == '#'
}
