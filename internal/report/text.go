package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/transform"
)

// maxWidth bounds a source line or a value, in characters.
const maxWidth = 120

const (
	bold   = "1"
	red    = "1;31"
	yellow = "1;33"
)

// Text returns the format for people.
func (r Report) Text() Output {
	paint := func(colour, text string) string {
		if !r.Colour {
			return text
		}
		return "\x1b[" + colour + "m" + text + "\x1b[0m"
	}
	position := func(place transform.Place) string {
		return paint(bold, Printable(cmp.Or(place.Position(), "flux-transform"))+":")
	}

	var text strings.Builder
	for _, group := range grouped(r.Diagnostics) {
		d := group[0]
		colour, label := red, ""
		if d.Severity == transform.SeverityWarning {
			colour, label = yellow, "warning: "
		}
		fmt.Fprintf(&text, "%s %s [%s]\n", position(d.Place), paint(colour, label+Printable(d.Message)), d.Rule)
		if d.Source != "" {
			line, column := excerpt(Printable(d.Source), d.Column)
			number := strconv.Itoa(d.Line)
			fmt.Fprintf(&text, "  %s | %s\n  %*s | %*s%s\n", number, line, len(number), "", column-1, "", paint(colour, "^"))
		}
		if about := subject(d.Place); about != "" {
			fmt.Fprintf(&text, "  in: %s\n", Printable(about))
		}
		if d.Fix != "" {
			fmt.Fprintf(&text, "  fix: %s\n", Printable(d.Fix))
		}
		for _, other := range group[1:] {
			line := position(other.Place) + " the same"
			if about := subject(other.Place); about != "" {
				line += " in " + Printable(about)
			}
			text.WriteString(line + "\n")
		}
	}
	return Output{Data: r.dataText(), Messages: text.String() + r.closing()}
}

// grouped gathers the diagnostics that differ only in their place, in the order of the first of each group.
func grouped(diagnostics []transform.Diagnostic) [][]transform.Diagnostic {
	var groups [][]transform.Diagnostic
	indexes := map[transform.Diagnostic]int{}
	for _, d := range diagnostics {
		key := transform.Diagnostic{Severity: d.Severity, Rule: d.Rule, Message: d.Message, Fix: d.Fix}
		index, isRepeat := indexes[key]
		if !isRepeat || d.Place == (transform.Place{}) {
			index, groups = len(groups), append(groups, nil)
			indexes[key] = index
		}
		groups[index] = append(groups[index], d)
	}
	return groups
}

// excerpt cuts a long line down to the part around a column.
func excerpt(line string, column int) (string, int) {
	characters := []rune(line)
	if len(characters) <= maxWidth {
		return line, max(1, column)
	}
	start := max(0, min(column-maxWidth/2, len(characters)-maxWidth))
	part := characters[start : start+maxWidth]
	if start > 0 {
		part[0] = '…'
	}
	if start+maxWidth < len(characters) {
		part[maxWidth-1] = '…'
	}
	return string(part), max(1, column-start)
}

// dataText returns the changes, the images that were left, and the diffs.
func (r Report) dataText() string {
	var text strings.Builder
	line := func(place transform.Place, rest string) {
		if about := subject(place); about != "" {
			rest = about + ": " + rest
		}
		text.WriteString(Printable(place.Position()+": "+rest) + "\n")
	}
	for _, c := range r.Changes {
		before, after := shown(c.Before, c.Secret), shown(c.After, c.Secret)
		line(c.Place, strings.TrimSpace(fmt.Sprintf("%s -> %s [%s]", before, after, c.Rule)))
	}
	for _, image := range r.Images {
		if image.Left != "" {
			line(image.Place, strings.TrimSpace(shown(image.Reference, image.Secret)+" is left: "+image.Left))
		}
	}
	for _, file := range r.Files {
		text.WriteString(PrintableLines(file.Diff))
	}
	return text.String()
}

// shown returns a value cut to the width of a line. A secret one arrives empty.
func shown(value string, isSecret bool) string {
	if value == "" && isSecret {
		return secret.Mask
	}
	value, _ = excerpt(value, 1)
	return value
}
