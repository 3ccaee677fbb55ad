package layout

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// patch is one document of a patch.
type patch struct {
	selector
	part   Part
	optOut kube.OptOut
	// declared is the type of a target that comes from outside the tree, or from a component's user.
	declared kube.Type
}

func (b *builder) readPatches(k *kustomization, entry PatchEntry) (patches []patch) {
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
		patches = append(patches, patch{newSelector(entry.Target, root), part, optOutOfPatch(root), DeclaredTarget(entry.Target, root)})
	}
	return patches
}

// patch ties each patch to the members that it selects.
func (b *builder) patch(patches []patch, members []member) []member {
	if patches == nil {
		return members
	}
	var all []int
	byName := map[string][]int{}
	for i, m := range members {
		all = append(all, i)
		for _, name := range m.names {
			byName[name] = append(byName[name], i)
		}
	}
	for _, p := range patches {
		targets := all
		if name, isLiteral := p.name.LiteralPrefix(); isLiteral && name != "" {
			targets = byName[name]
		}
		targets = slices.DeleteFunc(slices.Clone(targets), func(i int) bool { return !p.selects(members[i]) })
		if len(targets) == 0 {
			targets, all = []int{len(members)}, append(all, len(members))
			members = append(members, member{Type: p.declared, names: []string{""}, parts: []Part{{}}})
		}
		use := b.layout.use(p.part)
		for _, i := range targets {
			m := &members[i]
			m.optOut |= p.optOut
			use.Objects[m.parts[0]] = true
			m.parts = append(m.parts, p.part)
			if m.Kind != "" && !slices.Contains(use.Targets, m.Type) {
				use.Targets = append(use.Targets, m.Type)
			}
		}
	}
	return members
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
	group, kind, name := target.Get("group").Text(), target.Get("kind").Text(), target.Get("name").Text()
	if target == nil {
		t := kube.TypeOf(patch)
		group, kind, name = regexp.QuoteMeta(t.Group()), regexp.QuoteMeta(t.Kind), regexp.QuoteMeta(patch.Get("metadata", "name").Text())
	}
	labels := labelEquals.FindAllStringSubmatch(target.Get("labelSelector").Text(), -1)
	return selector{group: whole(group), kind: whole(kind), name: whole(name), labels: labels}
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

// selects reports whether the patch applies to m. It errs towards true: of a label selector it only reads key=value, and
// a label that the object lacks may come from a kustomization.
func (s selector) selects(m member) bool {
	for _, term := range s.labels {
		if value, ok := m.labels[term[1]]; ok && value != term[2] {
			return false
		}
	}
	return s.group.MatchString(m.Group()) && s.kind.MatchString(m.Kind) && slices.ContainsFunc(m.names, s.name.MatchString)
}
