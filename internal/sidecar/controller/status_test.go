package controller

import (
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/transform"
)

func TestTheStatusKeepsWhatMattersMost(t *testing.T) {
	warning := func(rule, message string) transform.Diagnostic {
		return transform.Diagnostic{Severity: transform.SeverityWarning, Rule: rule, Message: message}
	}
	all := slices.Repeat([]transform.Diagnostic{warning(rules.ImageLeft, strings.Repeat("x", 2*maxCharacters))}, 2*maxDiagnostics)
	all = append(all, warning(rules.WaitingForChart, "late"), warning(rules.Waiting, "value"), warning(rules.UnusableChart, "broken"),
		warning(rules.Migrate, "stays"), transform.Diagnostic{Severity: transform.SeverityError, Rule: rules.Undefined})
	found := findingsOf(all)
	if listed := found.diagnostics; len(listed) != maxDiagnostics || listed[0].Rule != rules.Undefined || listed[1].Rule != rules.Migrate || len(listed[2].Message) != maxCharacters {
		t.Errorf("the diagnostics are %.20v", listed)
	}
	if len(found.waiting) != 3 || !found.hasUnusableChart || !strings.HasPrefix(found.releases, "broken") || !strings.HasPrefix(found.waits, "value") {
		t.Errorf("got %v, %q and %q", found.waiting, found.releases, found.waits)
	}
}

func TestAFixNamesNoFlagOfTheCommand(t *testing.T) {
	for term, want := range map[advice.Term]string{
		advice.Pass("undefined", "empty"):             "set spec.undefined to empty",
		advice.Pass("keep-host", ""):                  "set spec.images.keepHost",
		advice.Option("var", "NAME=VALUE"):            "spec.substitute",
		advice.Pass("limit", "files=9"):               "the controller's --limit files=9",
		advice.Pass("allow-remote-bases", ""):         "leave out spec.build, so that Flux fetches it",
		advice.Command("build", "allow-remote-bases"): "a source that holds it",
		advice.Command("build", ""):                   "spec.build",
	} {
		if got := inSpecTerms(term); got != want {
			t.Errorf("%+v: got %q, want %q", term, got, want)
		}
	}
}
