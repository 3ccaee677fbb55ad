package diff

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

const masked = secret.Mask

// mask knows what is secret on either side.
type mask struct {
	secret.Values
	// names are names, or parts of names, that a secret went into.
	names []string
}

func newMask(base, head Side, objects []*object) mask {
	m := mask{base.Secrets.Clone(), slices.Concat(base.SecretNames, head.SecretNames)}
	m.AddAll(head.Secrets)
	variables := m.Clone()
	for _, o := range objects {
		m.AddData(o.node, o.ref)
		for _, name := range []string{o.ref.Name, o.ref.Namespace, o.cluster} {
			if o.owner.isUntraced() && variables.ShortIn(name) && !slices.Contains(m.names, name) {
				m.names = append(m.names, name)
			}
		}
	}
	return m
}

// redactAnyCase masks the secret values in a text, also one whose case was changed.
func (m mask) redactAnyCase(text string) string {
	if text = m.Redact(text); m.In(strings.ToLower(text)) {
		return masked
	}
	return text
}

// inName masks a name or a namespace.
func (m mask) inName(text string) string {
	if slices.ContainsFunc(m.names, func(name string) bool { return name != "" && strings.Contains(text, name) }) {
		return masked
	}
	return m.Redact(text)
}

// nameIn masks the parts of Kind/name or Kind/namespace/name that a secret of an owner went into.
func (m mask) nameIn(owner *Owner, name string) string {
	parts := strings.SplitN(name, "/", 3)
	for i := 1; i < len(parts); i++ {
		field := "metadata.namespace"
		if i == len(parts)-1 {
			field = "metadata.name"
		}
		if parts[i] = m.inName(parts[i]); owner.hasSecretAt(field) {
			parts[i] = masked
		}
	}
	return strings.Join(parts, "/")
}

func (m mask) owner(o *Owner) string {
	if o.Ref.Kind == "" {
		return m.Redact(o.Ref.Name)
	}
	return m.nameIn(&Owner{}, o.Ref.String())
}

// isUntraced reports whether a secret went into the objects, and it is not known where.
func (o *Owner) isUntraced() bool { return o.HoldsSecret && len(o.SecretFields) == 0 }

func (o *Owner) hides(path string) bool { return o.isUntraced() || o.hasSecretAt(path) }

// hasSecretKeyIn reports whether a secret went into a key of the mapping at a path, or of one above it.
func (o *Owner) hasSecretKeyIn(path string) bool {
	return slices.ContainsFunc(o.SecretKeys, func(above string) bool { return isWithin(path, above) }) ||
		slices.ContainsFunc(o.SecretFields, func(field string) bool {
			return strings.Contains(field, "$") && isWithin(path, withoutPlaceholders(field))
		})
}

// hasFreeKeys reports whether the keys of a mapping are the user's text, and not the fields of a schema.
func hasFreeKeys(mapping *yamledit.Node) bool {
	return slices.Contains([]string{"data", "stringData", "binaryData", "labels", "annotations", "matchLabels", "selector", "nodeSelector"}, mapping.Key().Text())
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
