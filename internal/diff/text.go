package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/report"
)

// section is a part of the text and of the Markdown. Only its entries hold text from the input.
type section struct {
	title   string
	entries []entry
	// isCaveat marks what limits the comparison, which the Markdown keeps however long the rest is.
	isCaveat bool
}

// entry is the lines about one thing, such as an object and its fields.
type entry struct {
	lines []string
	// isEssential marks a removal or a change to a workload, which the Markdown cuts last.
	isEssential bool
}

// Text returns the format for a terminal.
func (r Result) Text() string {
	var text strings.Builder
	r, closing := r.forReader()
	for _, s := range r.sections() {
		text.WriteString(s.title + ":\n")
		for _, e := range s.entries {
			text.WriteString("  " + strings.Join(e.lines, "\n  ") + "\n")
		}
		text.WriteString("\n")
	}
	return text.String() + strings.Join(closing, "\n") + "\n"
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
		for _, line := range fieldLines(change.shown) {
			text.WriteString("  " + line + "\n")
		}
	}
	return text.String()
}

// forReader returns r without what only our own rewrite of releases changes, unless that is all. It also returns the
// closing lines: the counts and the coverage.
func (r Result) forReader() (Result, []string) {
	if rest := slices.DeleteFunc(slices.Clone(r.Objects), func(c Change) bool { return c.isRewrite }); len(rest) > 0 {
		r.Objects = rest
	}
	lines := []string{r.Summary()}
	if r.BaseCoverage != nil && (r.Coverage == nil || r.BaseCoverage.String() != r.Coverage.String()) {
		lines = append(lines, "In the base: "+r.BaseCoverage.String())
	}
	if r.Coverage != nil {
		lines = append(lines, r.Coverage.String())
	}
	return r, lines
}

// sections returns those that have lines, the most important first.
func (r Result) sections() []section {
	var notes, images, gaps []entry
	for _, note := range r.Notes {
		notes = append(notes, entry{lines: printableLines("", note)})
	}
	for _, image := range r.Images {
		change := image.After + " (new)"
		if image.Before != "" {
			change = image.Before + " -> " + image.After
		}
		images = append(images, entry{[]string{report.Printable(change + "  in " + someOf(image.Objects, maxWorkloads) + image.suffix())}, true})
	}
	for _, gap := range r.NotCompared {
		gaps = append(gaps, entry{lines: []string{report.Printable(fmt.Sprintf("%s%s (%s): %s", gap.Owner, gap.suffix(), gap.Side, gap.Reason))}})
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
	}, func(s section) bool { return len(s.entries) == 0 })
}

func (r Result) objectSection(title string, action Action) section {
	changes := slices.DeleteFunc(slices.Clone(r.Objects), func(c Change) bool { return c.Action != action })
	s := section{title: fmt.Sprintf("%s (%d)", title, len(changes))}
	repeated := foldRepeats(changes)
	for _, change := range changes {
		if action != Changed || len(change.shown) > 0 {
			isEssential := action == Pruned || action == Orphaned || change.AtRisk || change.isWorkload && action != Unmatched
			s.entries = append(s.entries, entry{append([]string{change.headline()}, fieldLines(change.shown)...), isEssential})
		}
	}
	s.entries = append(s.entries, repeated...)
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

// fieldLines indents the fields that an object shows.
func fieldLines(shown []string) (lines []string) {
	for _, field := range shown {
		for line := range strings.SplitSeq(field, "\n") {
			lines = append(lines, "  "+line)
		}
	}
	return lines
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
