package report_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/transform"
)

func write(t *testing.T, name string, found report.Report, colour bool) string {
	t.Helper()
	found.Colour = colour
	output := report.Formats[name](found)
	return output.Annotations + output.Data + output.Messages
}

var hostile = report.Report{Diagnostics: []transform.Diagnostic{{
	Place:    transform.Place{File: "a,b:.yaml", Line: 12, Column: 302, Object: "X/y", Field: "z"},
	Severity: transform.SeverityError, Rule: "rule", Message: "100%\n::error::\x1b[2J", Fix: "mend it",
	Source: strings.Repeat("é", 300) + "\t$" + strings.Repeat("x", 300),
}}}

func TestText(t *testing.T) {
	want := "a,b:.yaml:12:302: 100%\ufffd::error::\ufffd[2J [rule]\n" +
		"  12 | …" + strings.Repeat("é", 57) + " $" + strings.Repeat("x", 59) + "…\n" +
		"     | " + strings.Repeat(" ", 59) + "^\n  in: X/y z\n  fix: mend it\n"
	if got := write(t, "text", hostile, false); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if got := write(t, "text", hostile, true); !strings.Contains(got, "\x1b[1;31m^\x1b[0m") {
		t.Errorf("no colour in %q", got)
	}
}

func TestGitHub(t *testing.T) {
	want := "::error file=a%2Cb%3A.yaml,line=12,col=302,title=rule::100%25%0A::error::\ufffd[2J%0Ain: X/y z%0Afix: mend it\n"
	if got := write(t, "github", hostile, false); got != want {
		t.Errorf("got %q", got)
	}
	lines := strings.Split(write(t, "github", report.Report{Files: []report.File{{Diff: " ::error::x\n"}}}, false), "\n")
	if token, ok := strings.CutPrefix(lines[0], "::stop-commands::"); !ok || lines[2] != "::"+token+"::" {
		t.Errorf("the diff is not fenced: %q", lines)
	}
}

func TestInertYAMLFencesOnlyWhatLooksLikeACommand(t *testing.T) {
	for text, isFenced := range map[string]bool{
		"": false, "a: arn:aws:s3:::b::c\n": false, "a: |\n  ::1 localhost\n": false,
		"::error::x\n": true, "a: |\n  ::add-mask::x\n": true, "a: |\r  \u00a0::error::x\n": true, "a: b ##[error]x\n": true,
	} {
		got := report.InertYAML(text)
		first, rest, _ := strings.Cut(got, "\n")
		token, hasFence := strings.CutPrefix(first, "##[stop-commands]")
		if hasFence != isFenced || isFenced && rest != text+"##["+token+"]\n" || !isFenced && got != text {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestNoFormatPassesAControlCharacter(t *testing.T) {
	const unsafe = "\x00\a\b\x1b\r\x7f\u0085\u009b\u202e\u2066\u2028"
	place := transform.Place{File: unsafe, Line: 1, Column: 1, Object: unsafe, Field: unsafe}
	d := transform.Diagnostic{Place: place, Severity: transform.SeverityError, Rule: "rule", Message: unsafe, Fix: unsafe, Source: unsafe}
	found := report.Report{
		Diagnostics: []transform.Diagnostic{d, d},
		Changes:     []transform.Change{{Place: place, Before: unsafe, After: unsafe}},
		Files:       []report.File{{Name: unsafe, Diff: unsafe + "\n"}},
	}
	for name := range report.Formats {
		if got := write(t, name, found, false); strings.ContainsAny(got, unsafe) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestTextGroupsRepeats(t *testing.T) {
	at := func(file, fix string) transform.Diagnostic {
		place := transform.Place{File: file, Line: 1, Column: 2, Object: "X/y", Field: "z"}
		return transform.Diagnostic{Place: place, Severity: transform.SeverityError, Rule: "rule", Message: "bad", Fix: fix, Source: file}
	}
	want := `a:1:2: bad [rule]
  1 | a
    |  ^
  in: X/y z
  fix: mend it
c:1:2: the same in X/y z
b:1:2: bad [rule]
  1 | b
    |  ^
  in: X/y z
`
	if got := write(t, "text", report.Report{Diagnostics: []transform.Diagnostic{at("a", "mend it"), at("b", ""), at("c", "mend it")}}, false); got != want {
		t.Errorf("got:\n%s", got)
	}
}
