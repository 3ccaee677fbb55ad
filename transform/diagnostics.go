package transform

import (
	"cmp"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// maxShown bounds a value in a message, in characters.
const maxShown = 60

// shown returns text as a message may quote it.
func shown(text string, isSecret bool) string {
	if isSecret {
		return "a secret value"
	}
	return yamledit.Quote(shortened(text))
}

func shortened(text string) string {
	count := 0
	for i := range text {
		count++
		if count > maxShown {
			return text[:i] + "…"
		}
	}
	return text
}

// completed sorts a part's diagnostics, and adds their suggestions and source lines.
func (r *run) completed(p *part, diagnostics []Diagnostic) []Diagnostic {
	if len(diagnostics) == 0 {
		return nil
	}
	slices.SortStableFunc(diagnostics, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	for i, d := range diagnostics {
		diagnostics[i] = r.speller.advise(d)
	}
	rest, number := diagnostics, p.text.Line
	for line := range r.secretValues.Lines(p.documents()) {
		for ; len(rest) > 0 && rest[0].Line <= number; rest = rest[1:] {
			if rest[0].Line == number {
				rest[0].Source = line
			}
		}
		number++
		if len(rest) == 0 {
			break
		}
	}
	return diagnostics
}

// withoutRepeats keeps one diagnostic for text that aliases use again, and one
// for each variable of a file.
func withoutRepeats(diagnostics []Diagnostic) []Diagnostic {
	type identity struct {
		line, column int
		message      string
	}
	seen := map[identity]bool{}
	return slices.DeleteFunc(diagnostics, func(d Diagnostic) bool {
		key := identity{d.Line, d.Column, d.Message}
		if d.Rule == rules.Undefined || d.Rule == rules.Conflict || d.Rule == rules.NotTransformed {
			key = identity{message: d.Message}
		}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// Rules of changes. docs/substitution.md explains them.
const (
	ruleTag          = "tag"
	ruleEmpty        = "empty"
	ruleString       = "string-field"
	ruleTyped        = "typed-field"
	ruleIntOrString  = "int-or-string-field"
	ruleCollection   = "collection-field"
	ruleChartDefault = "chart-default"
	ruleChartRender  = "chart-render"
	ruleQuoted       = "quoted"
	ruleUnquoted     = "unquoted"
	ruleKey          = "key"
	ruleText         = "text"
	ruleRepair       = "repair"
	ruleImage        = "image"
)
