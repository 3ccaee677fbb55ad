package secret

import (
	"cmp"
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

var (
	// secretInText matches YAML or JSON in a string, such as a patch, that may hold the data of a Secret.
	secretInText = regexp.MustCompile(`kind\\?["']?\s*:\s*\\?["']?Secret\b|secretGenerator|stringData`)
	// dataPatchInText matches a JSON patch of data that is itself in the text of a patch or a template.
	dataPatchInText = regexp.MustCompile(`(?s)\bpatch\\?["']?\s*:.*\bpath\W+/data\b`)
	namesData       = regexp.MustCompile(`\bdata\b`)
)

// AddData adds the data of an object that is a Secret, since kustomize's replacements or a chart may have copied it.
func (v *Values) AddData(object *yamledit.Node, ref kube.Ref) {
	if !ref.IsSecret() {
		return
	}
	var values []string
	for _, value := range object.Get("stringData").Entries() {
		values = append(values, value.Text())
	}
	for _, value := range object.Get("data").Entries() {
		values = append(values, value.Text())
		if decoded, err := base64.StdEncoding.DecodeString(value.Text()); err == nil {
			values = append(values, string(decoded))
		}
	}
	for _, value := range values {
		// The longest line is enough to find a copy of a file. Short ones would also match unrelated text.
		line := strings.TrimSpace(slices.MaxFunc(strings.Split(value, "\n"), func(a, b string) int { return len(a) - len(b) }))
		// What the Secret's own name shows, such as the user "postgres", must not hide the names of other objects.
		if line != "true" && line != "false" && !strings.Contains(ref.Namespace+"/"+ref.Name, line) {
			v.Add(line)
		}
	}
}

// IsData reports whether n is in the data of a Secret, also of one inside
// another object such as a chart's values, in a generator, or in a patch that may be for a Secret.
func IsData(n *yamledit.Node) bool {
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

// mayPatchSecret reports whether a patch may be for a Secret. If its target has no kind, the patch's own text decides.
func mayPatchSecret(patch, target *yamledit.Node) bool {
	if target.Get("kind").Text() != "" || target == nil {
		return maySelectSecret(target)
	}
	return slices.ContainsFunc(slices.Collect(patch.Scalars()), func(n *yamledit.Node) bool {
		return namesData.MatchString(n.Value) || secretInText.MatchString(n.Value)
	})
}

// maySelectSecret reads the kind of a patch's target as kustomize does: it is a pattern, and without one every kind matches.
func maySelectSecret(target *yamledit.Node) bool {
	matches, err := regexp.MatchString("^(?:"+cmp.Or(target.Get("kind").Text(), ".*")+")$", "Secret")
	return target != nil && (matches || err != nil)
}

// Files knows which files of a folder may show the data of a Secret. The zero value has no file.
type Files struct {
	// Values has the data of the Secrets, of which other files may hold a copy.
	Values Values
	// names has the files that hold such data, or that a kustomization makes into it.
	names map[string]bool
}

// Add reads a file by its slash-separated name. Each version of a file may be added.
func (s *Files) Add(name, text string) {
	if s.names == nil {
		s.names = map[string]bool{}
	}
	for root, err := range yamledit.ParseAll(text, yamledit.DefaultLimits()) {
		if err != nil { // It may be a chart's template.
			s.names[name] = s.names[name] || secretInText.MatchString(text)
			continue
		}
		for _, node := range kube.Objects(root) {
			s.Values.AddData(node, kube.RefTo(node))
		}
		s.names[name] = s.names[name] || hasValue(root, IsData)
		if layout.IsKustomizationFile(name) {
			s.addInputs(path.Dir(name), root)
		}
	}
}

// addInputs adds the files of a kustomization's secretGenerator, and its patches that may be for a Secret.
func (s *Files) addInputs(folder string, kustomization *yamledit.Node) {
	for _, reference := range layout.References(kustomization) {
		if reference.Role == layout.SecretInput || reference.Role == layout.Patch && maySelectSecret(reference.Node.Parent().Get("target")) {
			s.names[path.Join(folder, reference.Path)] = true
		}
	}
}

// In reports whether the lines of a file that was added may show a secret.
func (s *Files) In(name, text string) bool {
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
