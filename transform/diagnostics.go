package transform

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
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

// maxSuggestions bounds the names of a run that are compared with every variable.
// Where more are undefined, the cause is a missing source and no typing mistake.
const maxSuggestions = 100

// speller words the fix for a variable without a value. It gets the
// diagnostics in the order of the input, so each run gives the same suggestions.
type speller struct {
	defined     []string
	suggestions map[string]advice.Term
}

func (s speller) advise(d Diagnostic) Diagnostic {
	switch name := d.Variable; d.Rule {
	case rules.Undefined:
		return d.advised("%sset it (%s), give it a default (${%[3]s:=…}), escape it ($${%[3]s}), or %s",
			s.suggestion(name), advice.Option("var", name+"=…"), advice.Text(name), advice.Pass("undefined", "keep"))
	case rules.Required:
		return d.advised("%sset it: %s", s.suggestion(name), advice.Option("var", name+"=…"))
	default:
		return d
	}
}

// suggestion names the defined variable that is nearest to name, if one is near.
func (s speller) suggestion(name string) advice.Term {
	if known, ok := s.suggestions[name]; ok || len(s.suggestions) == maxSuggestions {
		return known
	}
	suggestion, bestDistance := "", min(max(2, len(name)/3)+1, len(name))
	for _, candidate := range s.defined {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if strings.HasSuffix(candidate, "_"+name) {
			distance = 1
		}
		if candidate != name && distance < bestDistance {
			suggestion, bestDistance = "did you mean "+candidate+"? If not, ", distance
		}
	}
	s.suggestions[name] = advice.Text(suggestion)
	return s.suggestions[name]
}
