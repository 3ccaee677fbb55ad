package relocate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"

	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// patchTarget is a field that lacks the pull secret, and that a patch can reach.
type patchTarget struct {
	imagescan.Login
	// key is that of its object in a render, and path leads to the field.
	key  string
	path []string
	// names are the Secrets that it is to gain.
	names []string
}

func (s *loginSearch) patchTargets() (targets []patchTarget) {
	for i, o := range s.current.objects {
		for _, login := range s.loginsOf(o) {
			if login.Holder == nil || login.Holder.Root().Enclosing() != nil || !s.isPostRendered(o) {
				continue
			}
			if names, _ := s.inherited(login); !slices.ContainsFunc(names, s.mayNotBeCopied) {
				targets = append(targets, patchTarget{login, s.current.keys[i], append(login.Holder.Steps(), login.Field), append(names, s.secret.Name)})
			}
		}
	}
	return targets
}

// value returns the JSON of the field with its names.
func (t patchTarget) value() string {
	var entries []string
	for _, name := range t.names {
		if entry := string(t.Entry(name).JSON()); !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	if !t.IsList {
		return entries[len(entries)-1]
	}
	return "[" + strings.Join(entries, ",") + "]"
}

// mayNotBeCopied reports whether the name of a Secret must not be written into the release.
func (s *loginSearch) mayNotBeCopied(name string) bool {
	return strings.Contains(name, "$") || s.isSecret(name)
}

// mergePatches returns strategic merge patches. They keep what a list has and pass if they match nothing, so they are right for
// every version of the chart. One that all objects of a kind need selects only the kind, since names may change.
func (s *loginSearch) mergePatches() (steps []step) {
	var targets []patchTarget
	var texts []string
	textCounts, kindCounts := map[string]int{}, map[string]int{}
	for _, target := range s.patchTargets() {
		t := kube.TypeOf(target.Object.Root())
		if !imagescan.IsBuiltIn(t) && !target.IsSource {
			continue
		}
		// kustomize puts the entries of a patch first, so the patch repeats the object's own where it can.
		if own := imagescan.SecretNames(target.Holder.Get(target.Field)); s.isFixed(target) && !slices.ContainsFunc(own, s.mayNotBeCopied) {
			target.names = append(own, target.names...)
		}
		value := target.value()
		for _, key := range slices.Backward(target.path) {
			value = "{" + yamledit.Quote(key) + ":" + value + "}"
		}
		patch, _ := yamledit.FromJSON(fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"name":"any"},%s`, t.APIVersion, t.Kind, value[1:])) // It is JSON.
		text := yamledit.Formatter{}.Format(patch)
		targets, texts = append(targets, target), append(texts, text)
		textCounts[text]++
	}
	for _, o := range s.current.objects {
		kindCounts[o.ref.APIGroup()+" "+o.ref.Kind]++
	}
	for i, target := range targets {
		selector := selectorOf(s.current.byKey[target.key])
		// A source is always selected by its name: another one would send the mirror's login to its own host.
		if len(target.names) == 1 && !target.IsSource && textCounts[texts[i]] == kindCounts[selector.Group+" "+selector.Kind] {
			selector.Name, selector.Namespace = "", ""
		} else if !s.hasSteadyName(target.key) {
			continue
		}
		if !slices.ContainsFunc(steps, func(other step) bool { return other.patch.Patch == texts[i] && *other.patch.Target == *selector }) {
			steps = append(steps, step{patch: kustomize.Patch{Target: selector, Patch: texts[i]}})
		}
	}
	return steps
}

// jsonPatches returns patches for the lists that kustomize does not merge. They fit only what is known to be rendered.
func (s *loginSearch) jsonPatches() (steps []step) {
	for _, target := range s.patchTargets() {
		if isTwin(target.key) || !s.isFixed(target) {
			continue
		}
		var pointer strings.Builder
		for _, key := range target.path {
			pointer.WriteString("/" + pointerEscapes.Replace(key))
		}
		value := target.value()
		if len(target.Holder.Get(target.Field).Items()) > 0 {
			pointer.WriteString("/-")
			value = string(target.Entry(s.secret.Name).JSON())
		}
		text := fmt.Sprintf("- op: add\n  path: %s\n  value: %s\n", quote(pointer.String()), value)
		steps = append(steps, step{patch: kustomize.Patch{Target: selectorOf(s.current.byKey[target.key]), Patch: text}})
	}
	return steps
}

func (s *loginSearch) hasSteadyName(key string) bool {
	return s.isSteady(key, &field{pointer: "/metadata/name", text: s.current.byKey[key].ref.Name})
}

// isFixed reports whether the cluster is sure to render the field, and the mapping that holds it, as they are here.
func (s *loginSearch) isFixed(target patchTarget) bool {
	key := strings.TrimSuffix(target.key, twinMark)
	if s.options.VersionFloats || s.renderer.LacksValuesFile() || s.first.byKey[key] == nil || !s.hasSteadyName(key) {
		return false
	}
	textIn := func(o *object) string {
		n, rest := o.root.Follow(target.path)
		if rest != nil {
			return strings.Join(rest, "/")
		}
		return string(n.JSON())
	}
	text := textIn(s.first.byKey[key])
	twin, other := s.first.byKey[key+twinMark], s.withAllGuesses(text, key).byKey[key]
	return other != nil && textIn(other) == text && (twin == nil || textIn(twin) == text)
}

// tryPatches keeps more steps of the post-renderer if they only add the pull secret.
func (s *loginSearch) tryPatches(more []step) bool {
	steps := slices.Concat(s.steps, more)
	r := s.postRendered(s.input, steps)
	if r == nil || !s.addsOnlyLogins(r, false) {
		return false
	}
	s.steps, s.current = steps, r
	return true
}
