package diff

import (
	"cmp"
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

const masked = "(secret)"

// mask knows what is secret on either side.
type mask struct {
	values secret.Values
	names  []string
}

func newMask(base, head Side, inventories ...*inventory) mask {
	m := mask{base.Secrets.Clone(), slices.Concat(base.SecretNames, head.SecretNames)}
	m.values.AddAll(head.Secrets)
	variables := m.values.Clone()
	for _, in := range inventories {
		for _, o := range in.objects {
			addSecretData(&m.values, o)
			for _, name := range []string{o.ref.Name, o.ref.Namespace, o.cluster} {
				if o.owner.isUntraced() && variables.ShortIn(name) && !slices.Contains(m.names, name) {
					m.names = append(m.names, name)
				}
			}
		}
	}
	return m
}

func (m mask) redact(text string) string {
	if !m.values.In(text) {
		return text
	}
	return m.values.Redact(text)
}

// redactAnyCase also finds a value whose case was changed.
func (m mask) redactAnyCase(text string) string {
	if text = m.redact(text); m.values.In(strings.ToLower(text)) {
		return masked
	}
	return text
}

// inName masks a name or a namespace.
func (m mask) inName(text string) string {
	if slices.ContainsFunc(m.names, func(name string) bool { return name != "" && strings.Contains(text, name) }) {
		return masked
	}
	return m.redact(text)
}

// name returns an object's name without the parts that a secret went into.
func (m mask) name(o *object) string { return m.nameIn(o.owner, o.ref.String()) }

// nameIn takes Kind/name or Kind/namespace/name, for an object of an owner.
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
		return m.redact(o.Ref.Name)
	}
	return m.nameIn(&Owner{}, o.Ref.String())
}

// hides reports whether a single value, at a path of its object, may be secret.
func (m mask) hides(n *yamledit.Node, path string, owner *Owner) bool {
	return owner.hides(path) || m.values.In(n.Text()) || isSecretData(n)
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

var (
	// secretInText matches YAML or JSON in a string, such as a patch, that may hold the data of a Secret.
	secretInText = regexp.MustCompile(`kind\\?["']?\s*:\s*\\?["']?Secret\b|secretGenerator|stringData`)
	// dataPatchInText matches a JSON patch of data that is itself in the text of a patch or a template.
	dataPatchInText = regexp.MustCompile(`(?s)\bpatch\\?["']?\s*:.*\bpath\W+/data\b`)
	namesData       = regexp.MustCompile(`\bdata\b`)
)

// addSecretData adds the data of a Secret, since kustomize's replacements or a chart may have copied it.
func addSecretData(values *secret.Values, o *object) {
	if !o.ref.IsSecret() {
		return
	}
	add := func(value string) {
		// Of a file, one line tells a copy. The short ones would also match text that has nothing to do with it.
		line := strings.TrimSpace(slices.MaxFunc(strings.Split(value, "\n"), func(a, b string) int { return len(a) - len(b) }))
		// What the Secret's own name shows, such as the user "postgres", must not hide the names of other objects.
		if line != "true" && line != "false" && !strings.Contains(o.ref.Namespace+"/"+o.ref.Name, line) {
			values.Add(line)
		}
	}
	for _, value := range o.node.Get("stringData").Entries() {
		add(value.Text())
	}
	for _, value := range o.node.Get("data").Entries() {
		add(value.Text())
		if decoded, err := base64.StdEncoding.DecodeString(value.Text()); err == nil {
			add(string(decoded))
		}
	}
}

// isSecretData reports whether n is in the data of a Secret, also of one inside
// another object such as a chart's values, in a generator, or in a patch that may be for a Secret.
func isSecretData(n *yamledit.Node) bool {
	if secretInText.MatchString(n.Text()) || dataPatchInText.MatchString(n.Text()) {
		return true
	}
	for ; n.Parent() != nil; n = n.Parent() {
		switch name := n.Key().Text(); {
		case (name == "data" || name == "stringData") && n.Parent().Get("kind").Text() == "Secret":
			return true
		case strings.EqualFold(name, "literals") && generatesSecret(n.Parent()):
			return true
		case name == "patch" && mayPatchSecret(n, n.Parent().Get("target")):
			return true
		}
	}
	return false
}

// generatesSecret reports whether a generator is one of a kustomization's secretGenerator, or the plugin of that name.
func generatesSecret(generator *yamledit.Node) bool {
	return strings.EqualFold(cmp.Or(generator.Get("kind"), generator.Parent().Key()).Text(), "secretGenerator")
}

// mayPatchSecret looks at the patch itself if its target has no kind.
func mayPatchSecret(patch, target *yamledit.Node) bool {
	if given(target.Get("kind")) != "" || target == nil {
		return maySelectSecret(target)
	}
	return slices.ContainsFunc(slices.Collect(patch.Scalars()), func(n *yamledit.Node) bool {
		return namesData.MatchString(n.Value) || secretInText.MatchString(n.Value)
	})
}

// maySelectSecret reads the kind of a patch's target as kustomize does: it is a pattern, and without one every kind matches.
func maySelectSecret(target *yamledit.Node) bool {
	matches, err := regexp.MatchString("^(?:"+cmp.Or(given(target.Get("kind")), ".*")+")$", "Secret")
	return target != nil && (matches || err != nil)
}

// FileSecrets is what is secret in the files of a folder, by the rules that mask a comparison.
type FileSecrets struct {
	// Values has the data of the Secrets, of which other files may hold a copy.
	Values secret.Values
	// names has the files that hold such data, or that a kustomization makes into it.
	names map[string]bool
}

// Add reads a file by its slash-separated name. Each version of a file may be added.
func (s *FileSecrets) Add(name, text string) {
	if s.names == nil {
		s.names = map[string]bool{}
	}
	for root, err := range yamledit.ParseAll(text, yamledit.DefaultLimits()) {
		if err != nil { // It may be a chart's template.
			s.names[name] = s.names[name] || secretInText.MatchString(text)
			continue
		}
		for _, node := range kube.Objects(root) {
			addSecretData(&s.Values, &object{key: key{ref: kube.RefTo(node)}, node: node})
		}
		s.names[name] = s.names[name] || hasValue(root, isSecretData)
		if layout.IsKustomizationFile(name) {
			s.addInputs(path.Dir(name), root)
		}
	}
}

// addInputs adds the files of a kustomization's secretGenerator, and its patches that may be for a Secret.
func (s *FileSecrets) addInputs(folder string, kustomization *yamledit.Node) {
	for _, reference := range layout.References(kustomization) {
		if reference.Role == layout.SecretInput || reference.Role == layout.Patch && maySelectSecret(reference.Node.Parent().Get("target")) {
			s.names[path.Join(folder, reference.Path)] = true
		}
	}
}

// In reports whether the lines of a file that was added may show a secret.
func (s *FileSecrets) In(name, text string) bool {
	if s.names[name] || s.Values.In(text) {
		return true
	}
	// Quotes, escapes and folded lines can make a copy look different.
	return slices.ContainsFunc(yamledit.Roots(text, yamledit.DefaultLimits()), func(root *yamledit.Node) bool {
		return hasValue(root, func(n *yamledit.Node) bool { return s.Values.In(n.Value) })
	})
}

func hasValue(root *yamledit.Node, matches func(*yamledit.Node) bool) bool {
	for n := range root.Scalars() {
		if !n.IsKey() && matches(n) {
			return true
		}
	}
	return false
}
