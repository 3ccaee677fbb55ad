package lint

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/stockflux"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// checkPlaceholders finds the placeholders that Flux cannot evaluate at all.
// Unlike the transform, it makes no exception for another program's.
func (l *linter) checkPlaceholders(n *yamledit.Node) {
	tokens, err := placeholder.Scan(n.Value, l.Options.Limits.WithDefaults().PlaceholderDepth)
	if err != nil {
		return // The transform reports the limit.
	}
	reported := map[string]bool{}
	for _, token := range tokens {
		if token.Kind == placeholder.Escape || reported[token.Text] {
			continue
		}
		reported[token.Text] = true

		undefined, isOutside := "", false
		err := stockflux.Check(token.Text, func(name string) (string, bool) {
			variable, defined := l.Variables.Values[name]
			if !defined && l.Variables.MayBeSet(name) {
				isOutside = true
				return "", true
			}
			if !defined {
				undefined = name
			}
			return variable.Value, defined || l.Options.Undefined == transform.UndefinedEmpty
		})
		if isOutside || err != nil {
			l.settled[n] = true
		}
		if err != nil {
			l.reportToken(n, token, undefined, errors.Is(err, stockflux.ErrSyntax))
		}
	}
}

func (l *linter) reportToken(n *yamledit.Node, token placeholder.Token, undefined string, isMalformed bool) {
	escape := fmt.Sprintf("write $%s, or annotate the object %s: %s", token.Text, kube.SubstituteKey, kube.Disabled)
	strict := fmt.Sprintf("variable %s is not defined%s: Flux 2.9 and later fail on it, and earlier versions put nothing in its place", undefined, l.context())
	switch {
	case isMalformed && token.Kind == placeholder.Expression:
		l.report(n, token.Start, rules.FluxFails, "Flux cannot parse "+token.Text+", and fails", "avoid this form, or render with flux-transform")
	case isMalformed:
		l.report(n, token.Start, rules.Unescaped, "Flux cannot parse "+token.Text+", and fails", "if it is another program's, "+escape)
	case isScript(n):
		l.report(n, token.Start, rules.Unescaped, strict, "it looks like another program's; if so, "+escape)
	default:
		l.report(n, token.Start, rules.Undefined, strict, "define it in postBuild, or give it a default; if it is another program's, "+escape)
	}
}

// context names the Kustomization, since a shared file may be right for others.
func (l *linter) context() string {
	if l.Folder == "" {
		return ""
	}
	return " for " + l.Folder
}

var commandKeys = []string{"command", "args", "script"}

func isScript(n *yamledit.Node) bool {
	return strings.Contains(strings.TrimSpace(n.Value), "\n") ||
		slices.Contains(commandKeys, n.Key().Text()) || slices.Contains(commandKeys, n.Parent().Key().Text())
}
