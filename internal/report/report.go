// Package report writes what a run found, for people and for programs.
package report

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// Report is all that a run has to say. Its JSON form is the json format.
type Report struct {
	Diagnostics fault.List         `json:"diagnostics"`
	Changes     []transform.Change `json:"changes,omitempty"`
	Images      []transform.Image  `json:"images,omitempty"`
	Outside     []Outside          `json:"outside,omitempty"`
	Files       []File             `json:"files,omitempty"`
	// Coverage is set for a recursive run. In every format, its line ends Output.Messages.
	Coverage *Coverage `json:"coverage,omitempty"`
	// Colour is set if the messages go to a terminal.
	Colour bool `json:"-"`
}

// File is a file of an output folder that was changed, or that would be.
type File struct {
	Name string `json:"name"`
	// Action is add, update or remove.
	Action string `json:"action"`
	Diff   string `json:"diff,omitempty"`
}

// Output is a report in one format. Its parts are printed in this order.
type Output struct {
	// Annotations are GitHub's workflow commands. They go first, since the runner drops one that comes while commands are off.
	Annotations string
	// Data is what was asked for: changes, diffs, a JSON report.
	Data string
	// Messages are the diagnostics for people.
	Messages string
}

// Formats has each way to write a report, by its name.
var Formats = map[string]func(Report) Output{"text": Report.Text, "json": Report.json, "github": Report.GitHub, "sarif": Report.sarif}

// closing returns the lines that end the messages.
func (r Report) closing() (lines string) {
	if r.Coverage == nil {
		return ""
	}
	if r.Coverage.Repository != "" {
		lines = "This repository is taken for " + Printable(r.Coverage.Repository) + ".\n"
	}
	return lines + r.Coverage.String() + "\n"
}

// fullMessage returns a diagnostic's message with its object, field and fix, each on a line.
func fullMessage(d transform.Diagnostic) string {
	message := d.Message
	if about := subject(d.Place); about != "" {
		message += "\nin: " + about
	}
	if d.Fix != "" {
		message += "\nfix: " + d.Fix
	}
	return replaceUnsafe(message, "\t\n")
}

// subject returns the object and the field of a place, as far as it has them.
func subject(place transform.Place) string {
	return strings.TrimSpace(place.Object + " " + place.Field)
}

// isUnsafe reports whether a character can steer a terminal, break a line or reorder the text around it.
func isUnsafe(c rune) bool {
	return unicode.IsControl(c) || unicode.In(c, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Printable keeps text from the input on one line, and from steering a terminal.
func Printable(text string) string { return replaceUnsafe(strings.ReplaceAll(text, "\t", " "), "") }

// PrintableLines is Printable for several lines. Tabs and line ends stay: in a diff, they may be what differs.
func PrintableLines(text string) string {
	parts := strings.Split(text, "\r\n")
	for i, part := range parts {
		parts[i] = replaceUnsafe(part, "\t\n")
	}
	return strings.Join(parts, "\r\n")
}

func replaceUnsafe(text, allowed string) string {
	return strings.Map(func(c rune) rune {
		if isUnsafe(c) && !strings.ContainsRune(allowed, c) {
			return unicode.ReplacementChar
		}
		return c
	}, text)
}

// Count returns a number and its noun, as in "1 file" and "2 files".
func Count(number int, noun string) string {
	if stem, isIrregular := strings.CutSuffix(noun, "ry"); number != 1 && isIrregular {
		noun = stem + "ries"
	} else if number != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", number, noun)
}
