package imagescan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// patternRules are the fields in which policies select images. Elsewhere, only a * shows that a value is a pattern.
var patternRules = []Rule{
	patternRule("kyverno.io", "*", "spec.rules.verifyImages.imageReferences", wildcards),
	patternRule("kyverno.io", "*", "spec.rules.verifyImages.skipImageReferences", wildcards),
	patternRule("kyverno.io", "*", "spec.rules.verifyImages.image", wildcards),
	patternRule("kyverno.io", "*", "spec.rules.validate.podSecurity.exclude.images", wildcards),
	patternRule("kyverno.io", "PolicyException", "spec.podSecurity.images", wildcards),
	patternRule("policies.kyverno.io", "*", "spec.matchImageReferences.glob", wildcards),
	patternRule("policy.sigstore.dev", "ClusterImagePolicy", "spec.images.glob", sigstoreGlob),
	patternRule("portieris.cloud.ibm.com", "*", "spec.repositories.name", wildcards),
	patternRule("config.openshift.io", "*", "spec.scopes", prefix),
	patternRule("constraints.gatekeeper.sh", "*", "spec.parameters.repos", prefix),
	patternRule("constraints.gatekeeper.sh", "*", "spec.parameters.allowedImages", wildcards),
	patternRule("constraints.gatekeeper.sh", "*", "spec.parameters.exemptImages", wildcards),
}

// syntax turns a pattern into a regular expression.
type syntax func(pattern string) string

func patternRule(group, kind, path string, syntax syntax) Rule {
	return Rule{group: group, kind: kind, path: splitPath(path), role: isPattern, syntax: syntax}
}

// wildcards reads a pattern as Kyverno does: * also matches a slash, and | stands between alternatives.
func wildcards(pattern string) string {
	return imageref.Globs(strings.Split(strings.ReplaceAll(pattern, " ", ""), "|")...)
}

func prefix(pattern string) string { return imageref.Globs(pattern + "*") }

// sigstoreGlob reads a pattern in which only ** matches a slash.
func sigstoreGlob(pattern string) string {
	pattern = cmp.Or(map[string]string{"*": "index.docker.io/library/*", "*/*": "index.docker.io/*/*"}[pattern], pattern)
	return "^" + strings.NewReplacer(`\*\*`, ".*", `\*`, "[^/]*").Replace(regexp.QuoteMeta(pattern)) + "$"
}

// patterns lists the pattern in a field, or each in a list.
func (s *Scanner) patterns(value *yamledit.Node) {
	for n := range value.Scalars() {
		if n.Text() != "" {
			s.visit(Site{Node: n, Reference: n.Value, Left: policy})
		}
	}
}

// Pattern returns what a listed value matches, or nil if it is no pattern of a policy.
func (image Use) Pattern() *regexp.Regexp {
	if image.Mirror != "" || image.Selector {
		return nil
	}
	kind, _, _ := strings.Cut(image.Object, "/")
	keys, read := splitPath(image.Field), wildcards
	i := slices.IndexFunc(patternRules, func(r Rule) bool { return (r.kind == "*" || r.kind == kind) && r.matches(keys) })
	if i >= 0 {
		read = patternRules[i].syntax
	} else if !strings.Contains(image.Reference, "*") {
		return nil
	}
	pattern, _ := regexp.Compile(read(image.Reference)) // What is not UTF-8 matches no image.
	return pattern
}

// Spellings returns the names that policies may compare with a pattern: the reference as written, and as each completes it.
func Spellings(reference string) []string {
	ref := imageref.Of(reference)
	spellings := []string{reference, ref.Name()}
	tag, digest, hasDigest := strings.Cut(cmp.Or(ref.Version, ":latest"), "@")
	onIndex := strings.Replace("/"+ref.CanonicalName(), "/docker.io/", "/index.docker.io/", 1)[1:]
	for _, name := range []string{ref.CanonicalName(), imageref.CanonicalHost(ref.Host) + "/" + ref.Path, onIndex} {
		if hasDigest {
			spellings = append(spellings, name+"@"+digest, name+tag+"@"+digest)
		} else {
			spellings = append(spellings, name+tag)
		}
	}
	return spellings
}
