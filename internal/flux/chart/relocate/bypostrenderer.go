package relocate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

var containerImage = regexp.MustCompile(`/(?:containers|initContainers)/\d+/image$`)

// isContainerImage reports whether kustomize's images reaches a field.
func isContainerImage(f *field) bool { return containerImage.MatchString(f.pointer) }

// step is a part of the post-renderer: a new name for an image, or the patch of one object.
type step struct {
	image kustomize.Image
	patch kustomize.Patch
}

func postRendererOf(steps []step) (p helm.PostRenderer) {
	for _, s := range steps {
		if s.patch.Target != nil {
			p.Patches = append(p.Patches, s.patch)
		} else {
			p.Images = append(p.Images, s.image)
		}
	}
	return p
}

// moveByPostRenderer moves by name what it can, since that outlasts a change of the chart, and patches the rest.
func (m *mover) moveByPostRenderer() {
	input := m.current
	try := func(more []step) bool {
		r := m.postRendered(input.manifests, slices.Concat(m.steps, more))
		if r == nil || !m.proves(r) {
			return false
		}
		m.steps, m.current = append(m.steps, more...), r
		return true
	}
	keep(m.renames(), try)
	if !m.options.VersionFloats && !m.renderer.LacksValuesFile() {
		keep(m.patches(), try)
	}
}

// postRendered returns what some steps make of manifests, or nil if they fail.
func (m *mover) postRendered(manifests []helm.Manifest, steps []step) *render {
	if len(steps) > 0 {
		var err error
		if manifests, err = m.renderer.PostRender(manifests, postRendererOf(steps)); err != nil {
			return nil
		}
	}
	r, _ := m.read(manifests) // It is nil if there is an error.
	return r
}

func selectorOf(o *object) *kustomize.Selector {
	return &kustomize.Selector{Group: o.ref.APIGroup(), Kind: o.ref.Kind, Name: regexp.QuoteMeta(o.ref.Name), Namespace: o.ref.Namespace}
}

func (m *mover) isPostRendered(o *object) bool { return o.hook == "" || m.renderer.PostRendersHooks() }

func (m *mover) renames() (steps []step) {
	for _, o := range m.current.objects {
		for _, s := range m.sitesOf(o) {
			if s.mirror == "" || !isContainerImage(s.field) || !m.isPostRendered(o) || m.isSecret(imageref.Of(s.reference).Name()) {
				continue
			}
			if rename := (step{image: kustomize.Image{Name: imageref.Of(s.reference).Name(), NewName: imageref.Of(s.mirror).Name()}}); !slices.Contains(steps, rename) {
				steps = append(steps, rename)
			}
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return strings.Compare(a.image.Name, b.image.Name) })
	return steps
}

func (m *mover) patches() (steps []step) {
	for i, o := range m.current.objects {
		m.sitesOf(o)
		if !m.isPostRendered(o) || o.isSecret() || isTwin(m.current.keys[i]) {
			continue
		}
		var operations strings.Builder
		for _, f := range o.fields {
			if f.wanted != f.text && m.isSteady(m.current.keys[i], f) {
				fmt.Fprintf(&operations, "- op: test\n  path: %s\n  value: %s\n", quote(f.pointer), quote(f.text))
				fmt.Fprintf(&operations, "- op: replace\n  path: %s\n  value: %s\n", quote(f.pointer), quote(f.wanted))
			}
		}
		if operations.Len() > 0 {
			steps = append(steps, step{patch: kustomize.Patch{Target: selectorOf(o), Patch: operations.String()}})
		}
	}
	return steps
}

// quote hides each $, since Flux would take ${…} in the release for a placeholder.
func quote(text string) string {
	if !strings.Contains(text, "$") && yamledit.PlainSafe(text, false) {
		return text
	}
	return strings.ReplaceAll(yamledit.Quote(text), "$", `\u0024`)
}
