package helm

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/secret"
)

// secrets are the secret scalars among the values.
type secrets struct {
	secret.Values
	leaves map[string]bool
}

func secretsOf(given []string, layers []layer) secrets {
	s := secrets{leaves: map[string]bool{}}
	add := func(leaf any) any {
		if text := spelling(leaf); text != "" {
			s.leaves[text] = true
			s.Add(text)
		}
		return leaf
	}
	for _, text := range given {
		add(text)
	}
	for _, l := range layers {
		if l.Secret {
			mapLeaves(l.values, add)
		}
	}
	return s
}

// spelling returns a scalar as text. It is empty for booleans and null, which are no secrets.
func spelling(leaf any) string {
	switch leaf := leaf.(type) {
	case string:
		return leaf
	case float64:
		return strconv.FormatFloat(leaf, 'f', -1, 64)
	case int64:
		return strconv.FormatInt(leaf, 10)
	default:
		return ""
	}
}

// scrambleSecrets gives each secret another value. What then changes in a render is made from a secret.
func (r *Renderer) scrambleSecrets() {
	ifGiven := func(leaf any) any {
		if slices.Contains(r.release.Secrets, spelling(leaf)) {
			return scramble(leaf)
		}
		return leaf
	}
	r.inline = mapLeaves(r.inline, ifGiven).(Values)
	for i, l := range r.layers {
		switch {
		case !l.Secret:
			l.values = mapLeaves(l.values, ifGiven).(Values)
		case l.TargetPath == "":
			l.values = mapLeaves(l.values, scramble).(Values)
		case !slices.Contains([]string{"true", "false", "null"}, l.Text):
			l.Text = scrambleText(l.Text)
		}
		r.layers[i] = l
	}
}

// scramble returns another value of the same shape.
func scramble(leaf any) any {
	switch leaf := leaf.(type) {
	case float64:
		return leaf + 1
	case string:
		return scrambleText(leaf)
	default:
		return leaf
	}
}

// scrambleText also changes a text that has no ASCII letter or digit.
func scrambleText(text string) string {
	if other := strings.Map(nextCharacter, text); other != text || strings.TrimSpace(text) == "" {
		return other
	}
	return "x" + text
}

func nextCharacter(r rune) rune {
	for _, span := range []string{"az", "AZ", "09"} {
		if first, last := rune(span[0]), rune(span[1]); first <= r && r <= last {
			return first + (r-first+1)%(last-first+1)
		}
	}
	return r
}

// MayShowSecret reports whether text holds a secret value or is a part of one, if only by chance.
func (r *Renderer) MayShowSecret(text string) bool {
	for leaf := range r.secrets.leaves {
		if text != "" && strings.Contains(leaf, text) {
			return true
		}
	}
	return r.secrets.In(text)
}

var templateLine = regexp.MustCompile(`[\w./-]+/templates/[\w./-]+:\d+`)

// Discreet returns the text of an error of Render, without what is made from a secret.
func (r *Renderer) Discreet(err error) string {
	if !r.HasSecrets() || errors.Is(err, errNoObject) {
		return err.Error()
	}
	if _, other := r.Render(Variant{Changes: SecretValues}); other != nil && other.Error() == err.Error() {
		return r.secrets.Redact(err.Error())
	}
	where := "it"
	if line := templateLine.FindString(err.Error()); line != "" {
		where = r.secrets.Redact(line)
	}
	return fmt.Sprintf("%s fails with a message that may hold a secret", where)
}

// HasSecrets reports whether any value is secret.
func (r *Renderer) HasSecrets() bool { return len(r.secrets.leaves) > 0 }
