package layout

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// patch ties each document of a patch to the members that it selects.
func (b *builder) patch(k *kustomization, entry PatchEntry, members []*member, byName map[string][]*member) []*member {
	name := resolve(k.file, entry.Path.Text())
	text := b.layout.files[name]
	if entry.Inline != nil {
		text = entry.Inline.Value
	}
	for _, root := range yamledit.Roots(text, b.limits) {
		part := Part{File: name, Offset: root.Offset()}
		if entry.Inline != nil {
			part = Part{File: k.file, Offset: entry.Inline.Offset(), Inner: root.Offset()}
		}
		chosen := newSelector(entry.Target, root)
		candidates := members
		if name, isLiteral := chosen.name.LiteralPrefix(); isLiteral && name != "" {
			candidates = byName[name]
		}
		targets := slices.DeleteFunc(slices.Clone(candidates), func(m *member) bool { return !chosen.selects(m) })
		if len(targets) == 0 {
			// The object comes from outside the tree, or from a component's user.
			targets = []*member{{Type: chosen.declared, names: []string{""}}}
			members = append(members, targets...)
		}
		for _, m := range targets {
			m.optOut |= optOutOfPatch(root)
			m.parts = append(slices.Clip(m.parts), part)
			if use := b.use(part); m.Kind != "" && !slices.Contains(use.Targets, m.Type) {
				use.Targets = append(use.Targets, m.Type)
			}
		}
	}
	return members
}

func indexByName(members []*member) map[string][]*member {
	byName := map[string][]*member{}
	for _, m := range members {
		for _, name := range m.names {
			byName[name] = append(byName[name], m)
		}
	}
	return byName
}

func optOutOfPatch(root *yamledit.Node) kube.OptOut {
	optOut := kube.OptOutOf(root.Get("metadata"))
	for _, operation := range root.Items() {
		steps, value := kube.PatchPath(operation), operation.Get("value")
		switch {
		case len(steps) == 2 && steps[0] == "metadata":
			optOut |= kube.OptOutOfMap(value)
		case len(steps) == 3 && steps[0] == "metadata":
			optOut |= kube.OptOutOfEntry(steps[2], value.Text())
		}
	}
	return optOut
}

// selector is the target of a patch, whose fields kustomize reads as regular expressions.
type selector struct {
	declared          kube.Type
	group, kind, name *regexp.Regexp
	// labels are the matches of labelEquals.
	labels [][]string
}

// DeclaredTarget returns the type that a patch is for, as far as its target or its own text says.
func DeclaredTarget(target, patch *yamledit.Node) kube.Type {
	if target.Get("kind") == nil {
		return kube.TypeOf(patch)
	}
	kind, _, _ := strings.Cut(strings.Trim(target.Get("kind").Text(), "()"), "|")
	if group := target.Get("group").Text(); group != "" {
		return kube.Type{APIVersion: group + "/" + target.Get("version").Text(), Kind: kind}
	}
	return kube.Type{Kind: kind}
}

func newSelector(target, patch *yamledit.Node) selector {
	s := selector{declared: DeclaredTarget(target, patch), labels: labelEquals.FindAllStringSubmatch(target.Get("labelSelector").Text(), -1)}
	if target == nil {
		s.kind, s.name = whole(regexp.QuoteMeta(s.declared.Kind)), whole(regexp.QuoteMeta(patch.Get("metadata", "name").Text()))
		s.group = whole(regexp.QuoteMeta(s.declared.Group()))
		return s
	}
	s.group, s.kind, s.name = whole(target.Get("group").Text()), whole(target.Get("kind").Text()), whole(target.Get("name").Text())
	return s
}

var anything = regexp.MustCompile("")

func whole(pattern string) *regexp.Regexp {
	if pattern == "" {
		return anything
	}
	compiled, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		return whole(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")))
	}
	return compiled
}

var labelEquals = regexp.MustCompile(`(?:^|,)\s*([\w./-]+)\s*==?\s*([\w.-]*)`)

// selects errs towards true: of a label selector it only reads key=value, and
// a label that the object lacks may come from a kustomization.
func (s selector) selects(m *member) bool {
	for _, term := range s.labels {
		if value, ok := m.labels[term[1]]; ok && value != term[2] {
			return false
		}
	}
	return s.group.MatchString(m.Group()) && s.kind.MatchString(m.Kind) && slices.ContainsFunc(m.names, s.name.MatchString)
}
