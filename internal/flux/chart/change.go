package chart

import (
	"errors"
	"fmt"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Change is what to do to a HelmRelease.
type Change struct {
	// Values are set in spec.values. One that is there already may hold a secret variable.
	Values []helm.Setting
	// PostRenderer, unless it is empty, becomes the last entry of spec.postRenderers.
	PostRenderer helm.PostRenderer
}

// IsEmpty reports whether the release is to stay as it is.
func (c Change) IsEmpty() bool { return len(c.Values) == 0 && !c.addsPostRenderer() }

func (c Change) addsPostRenderer() bool {
	return len(c.PostRenderer.Images)+len(c.PostRenderer.Patches) > 0
}

// ApplyTo changes the tree of the release. Its document's Edits then keep the text around the change.
func (c Change) ApplyTo(release *yamledit.Node) error {
	spec := release.Get("spec")
	if !spec.Is(yamledit.Mapping) {
		return errors.New("the release has no spec")
	}
	for _, setting := range c.Values {
		if !set(spec, append([]string{"values"}, setting.Path...), setting) {
			return fmt.Errorf("spec.%s cannot be set, since something else is in the way", valuePath(setting.Path))
		}
	}
	if !c.addsPostRenderer() {
		return nil
	}
	entry, err := yamledit.FromStruct(map[string]helm.PostRenderer{"kustomize": c.PostRenderer})
	if err == nil && !spec.Append("postRenderers", entry) {
		err = errors.New("spec.postRenderers is not a list")
	}
	return err
}

func set(n *yamledit.Node, path []string, setting helm.Setting) bool {
	n, path = n.Follow(path)
	isItem := setting.Form != helm.Whole
	switch {
	case len(path) == 0 && isItem:
	case len(path) == 0 && n.Kind == yamledit.Scalar:
		n.SetString(setting.Text)
	case len(path) == 0, !n.Add(path, setting.Text):
		return false
	case isItem:
		n.Get(path...).SetLiteral("null")
	}
	n = n.Get(path...)
	if setting.SwitchesOn {
		n.SetLiteral("true")
	}
	item, err := yamledit.FromStruct(setting.Value())
	return !isItem || err == nil && n.Parent().Append(n.Key().Value, item)
}
