package diff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/secret"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

const masked = "(secret)"

// secretInText matches YAML or JSON in a string, such as a patch, that may hold the data of a Secret.
var secretInText = regexp.MustCompile(`kind\\?["']?\s*:\s*\\?["']?Secret\b|secretGenerator|stringData`)

// mask has the secret values of the base and of the head.
type mask [2]secret.Values

func (m mask) redact(text string) string {
	redacted := m[0].Redact(text)
	// Where one side's value is part of the other's, replacing it leaves the rest of the longer one.
	if m[0].In(text) && m[1].In(text) && m[1].Redact(redacted) != m[0].Redact(m[1].Redact(text)) {
		return masked
	}
	return m[1].Redact(redacted)
}

// name returns an object's name without the parts that a secret went into.
func (m mask) name(o *object) string {
	ref := o.ref
	if o.owner.hasSecretAt("metadata.name") {
		ref.Name = masked
	}
	if o.owner.hasSecretAt("metadata.namespace") && ref.Namespace != "" {
		ref.Namespace = masked
	}
	return m.redact(ref.String())
}

// hides reports whether a single value, at a path of its object, may be secret.
func (m mask) hides(n *yamledit.Node, path string, owner *Owner) bool {
	return owner.HoldsSecret && len(owner.SecretFields) == 0 || owner.hasSecretAt(path) ||
		m[0].In(n.Text()) || m[1].In(n.Text()) || secretInText.MatchString(n.Text()) || isSecretData(n)
}

// hasSecretAt reports whether a path is at or below one of SecretFields, or leads to the text that holds one.
func (o *Owner) hasSecretAt(path string) bool {
	return slices.ContainsFunc(o.SecretFields, func(field string) bool {
		field = withoutPlaceholders(field)
		return isWithin(path, field) || isWithin(field, path)
	})
}

// withoutPlaceholders cuts a path before a key with a placeholder, which the output spells otherwise.
func withoutPlaceholders(path string) string {
	before, _, found := strings.Cut(path, "$")
	if !found {
		return path
	}
	end := strings.LastIndex(before, `["`)
	if end < 0 || strings.Contains(before[end:], `"]`) {
		end = strings.LastIndex(before, ".")
	}
	return before[:max(0, end)]
}

func isWithin(path, ancestor string) bool {
	rest, ok := strings.CutPrefix(path, ancestor)
	return ok && (ancestor == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}

// isSecretData reports whether n is in the data of a Secret, also of one inside
// another object such as a chart's values, or in a patch for a Secret.
func isSecretData(n *yamledit.Node) bool {
	for ; n.Parent() != nil; n = n.Parent() {
		switch name := n.Key().Text(); {
		case (name == "data" || name == "stringData") && n.Parent().Get("kind").Text() == "Secret":
			return true
		case name == "patch" && n.Parent().Get("target", "kind").Text() == "Secret":
			return true
		}
	}
	return false
}
