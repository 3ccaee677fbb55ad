package walk

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/generate"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

var usesID = regexp.MustCompile(`\b(id|randInt)\b`)

var (
	templateAction = regexp.MustCompile(`(?s)<<(.*?)>>`)
	plainAction    = regexp.MustCompile(`^-?\s*inputs(\.\w+)+\s*(\|\s*quote\s*)?-?$`)
	allInputs      = regexp.MustCompile(`\binputs([^.]|$)`)
)

// computesWithUnknown returns a template that does more with an unknown value than to print it, or nil.
func (v *view) computesWithUnknown(providers []generate.Provider) *yamledit.Node {
	holder := Object{isPending: v.Object.isPending || v.isPending}
	isUnknown := func(n *yamledit.Node) bool {
		_, known := holder.settle(n.Value)
		return !known
	}
	names := keysAbove(providers, isUnknown)
	templates, _, _ := generate.TemplatesOf(v.Object.Spec()) // Expanding reports its fault.
	for _, template := range templates {
		for n := range template.Scalars() {
			if strings.HasPrefix(n.Value, "ENC[") && (n == template || n.Parent() == template) {
				return template
			}
			for _, match := range templateAction.FindAllStringSubmatch(n.Value, -1) {
				usesOne := slices.ContainsFunc(variableName.FindAllString(match[1], -1), func(word string) bool { return slices.Contains(names, word) })
				if isUnknown(&yamledit.Node{Value: match[1]}) || names != nil && allInputs.MatchString(match[1]) || usesOne && !plainAction.MatchString(match[1]) {
					return template
				}
			}
		}
	}
	return nil
}

// keysAbove returns the keys on the way to each unknown input.
func keysAbove(providers []generate.Provider, isUnknown func(*yamledit.Node) bool) (names []string) {
	for _, p := range providers {
		for _, set := range p.Sets {
			for n := range set.Scalars() {
				for above := n; above != set && isUnknown(n); above = above.Parent() {
					names = append(names, above.Key().Text())
				}
			}
		}
	}
	return names
}

// markIDs expands the set with other ids, and marks as unknown each value that changes with them.
func (v *view) markIDs(ctx context.Context, providers []generate.Provider, objects []made) bool {
	others, ok := v.expand(ctx, providers, 2)
	isAlike := func(a, b made) bool {
		ours, theirs := slices.Collect(a.node.Scalars()), slices.Collect(b.node.Scalars())
		for i, n := range ours[:min(len(ours), len(theirs))] {
			if n.Value != theirs[i].Value {
				n.SetString(unknownMark + n.Value)
			}
		}
		return len(ours) == len(theirs)
	}
	if ok && !slices.EqualFunc(objects, others, isAlike) {
		v.skip(nil, "what it makes depends on inputs.id, which only the operator knows", "")
		return false
	}
	return ok
}
