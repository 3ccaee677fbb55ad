package diff

import (
	"path"
	"slices"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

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
