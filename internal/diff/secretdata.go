package diff

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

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
