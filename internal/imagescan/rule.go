package imagescan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
)

// Rule gives one field of one kind a role.
type Rule struct {
	group, kind string
	path        []string
	role        role
	reason      *Reason
	syntax      syntax
}

func rule(group, kind, path string, role role, reason *Reason) Rule {
	return Rule{group: group, kind: kind, path: splitPath(path), role: role, reason: reason}
}

var (
	pathStep    = regexp.MustCompile(`\["([^"]+)"\]|\['([^']+)'\]|\[[\d*]*\]|([^./\[\]]+)`)
	pathGrammar = regexp.MustCompile(`^(?:[./]?(?:` + pathStep.String() + `))+$`)
	kindGrammar = regexp.MustCompile(`^(\w+|\*)$`)
)

func splitPath(path string) []string {
	var keys []string
	for _, step := range pathStep.FindAllStringSubmatch(path, -1) {
		if key := step[1] + step[2] + step[3]; key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// ParseImagePaths reads each KIND:PATH by which a user says that a field holds a reference.
func ParseImagePaths(texts []string) (rules []Rule, err error) {
	for _, text := range texts {
		kind, path, _ := strings.Cut(text, ":")
		path = strings.TrimPrefix(path, "$")
		if !kindGrammar.MatchString(kind) || !pathGrammar.MatchString(path) || splitPath(path) == nil {
			return nil, fmt.Errorf("the image path %q is not KIND:PATH, such as Database:spec.replicas[].engine", text)
		}
		rules = append(rules, rule("*", kind, path, isImage, nil))
	}
	return rules, nil
}

func (r Rule) appliesTo(t kube.Type) bool {
	group := t.Group()
	inGroup := r.group == "*" || group == r.group || strings.HasSuffix(group, "."+r.group) ||
		t.APIVersion == "" // The target of a patch need not name its group.
	return inGroup && (r.kind == t.Kind || r.kind == "*" && (t.APIVersion != "" || r.group == "*"))
}

func (r Rule) matches(keys []string) bool {
	return slices.EqualFunc(r.path, keys, func(want, key string) bool { return want == key || want == "*" })
}
