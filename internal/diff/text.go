package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/report"
)

// section is a part of the text and of the Markdown. Only its lines hold text from the input.
type section struct {
	title string
	lines []string
	// isCaveat marks what limits the comparison, which the Markdown keeps however long the rest is.
	isCaveat bool
}

// Text returns the format for a terminal.
func (r Result) Text() string {
	var text strings.Builder
	for _, s := range r.sections() {
		text.WriteString(s.title + ":\n")
		for _, line := range s.lines {
			text.WriteString("  " + line + "\n")
		}
		text.WriteString("\n")
	}
	return text.String() + strings.Join(r.closing(), "\n") + "\n"
}

// JSON returns the format for programs.
func (r Result) JSON() string {
	return report.JSON(struct {
		Version int `json:"version"`
		Result
	}{1, r})
}

// Fields returns each object that differs, with its fields, indented. It suits a comparison of one file.
func (r Result) Fields() string {
	var text strings.Builder
	for _, change := range r.Objects {
		if change.Action == Pruned || change.Action == Orphaned { // Another file may have it now.
			change.Action = "removed"
		}
		fmt.Fprintf(&text, "  %s %s\n", change.Action, report.Printable(change.Object))
		for _, field := range change.Fields {
			text.WriteString("  " + strings.Join(field.lines(), "\n  ") + "\n")
		}
	}
	return text.String()
}

// closing returns the counts and the coverage.
func (r Result) closing() []string {
	lines := []string{r.Summary()}
	if r.BaseCoverage != nil && (r.Coverage == nil || r.BaseCoverage.String() != r.Coverage.String()) {
		lines = append(lines, "In the base: "+r.BaseCoverage.String())
	}
	if r.Coverage != nil {
		lines = append(lines, r.Coverage.String())
	}
	return lines
}

// sections returns those that have lines, the most important first.
func (r Result) sections() []section {
	var notes, images, gaps []string
	for _, note := range r.Notes {
		notes = append(notes, printableLines("", note)...)
	}
	for _, image := range r.Images {
		change := image.After + " (new)"
		if image.Before != "" {
			change = image.Before + " -> " + image.After
		}
		images = append(images, report.Printable(change+"  in "+strings.Join(image.Objects, ", ")+image.suffix()))
	}
	for _, gap := range r.NotCompared {
		gaps = append(gaps, report.Printable(fmt.Sprintf("%s%s (%s): %s", gap.Owner, gap.suffix(), gap.Side, gap.Reason)))
	}
	return slices.DeleteFunc([]section{
		{"Notes", notes, true},
		r.objectSection("Flux would prune", Pruned),
		r.objectSection("Moved to another owner", Moved),
		{"Images", images, false},
		r.objectSection("Removed, but left in the cluster", Orphaned),
		r.objectSection("Added", Added),
		r.objectSection("Changed", Changed),
		r.objectSection("In the head, with no base to compare", Unmatched),
		{"Not compared", gaps, true},
	}, func(s section) bool { return len(s.lines) == 0 })
}

func (r Result) objectSection(title string, action Action) section {
	s := section{title: fmt.Sprintf("%s (%d)", title, r.Count(action))}
	for _, change := range r.Objects {
		if change.Action == action {
			s.lines = append(s.lines, change.headline())
			for _, field := range change.Fields {
				s.lines = append(s.lines, field.lines()...)
			}
		}
	}
	return s
}

func (c Change) headline() string {
	line := c.Object + "  in " + c.Owner
	if c.From != "" {
		line = c.Object + "  from " + c.From + " to " + c.Owner
	}
	line += c.suffix()
	switch {
	case c.Reason != "":
		line += " (" + c.Reason + ")"
	case c.AtRisk:
		line += " (the old owner may prune it)"
	}
	return report.Printable(line)
}

func (l Location) suffix() (text string) {
	if l.Cluster != "" {
		text += ", cluster " + l.Cluster
	}
	if l.Target != "" {
		text += ", target " + l.Target
	}
	return text
}

func (f FieldChange) lines() []string {
	var line string
	switch {
	case f.Lines != "":
		line = "~ " + f.Path + ":"
	case f.Before == "":
		line = "+ " + f.Path + ": " + f.After
	case f.After == "":
		line = "- " + f.Path + ": " + f.Before
	default:
		line = "~ " + f.Path + ": " + f.Before + " -> " + f.After
	}
	return append([]string{"  " + report.Printable(line)}, printableLines("      ", f.Lines)...)
}

// printableLines returns the lines of a text, each with an indent.
func printableLines(indent, text string) (lines []string) {
	for line := range strings.Lines(report.PrintableLines(text)) {
		lines = append(lines, indent+strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// Formats has each way to write a result, by its name.
var Formats = map[string]func(Result) string{
	"text":     Result.Text,
	"markdown": func(r Result) string { return r.Markdown(CommentLimit) },
	"json":     Result.JSON,
}
