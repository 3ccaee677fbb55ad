package chart

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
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
	var entries []any
	for _, entry := range spec.Get("postRenderers").Items() {
		entries = append(entries, entry.JSON())
	}
	text, err := json.Marshal(append(entries, map[string]helm.PostRenderer{"kustomize": c.PostRenderer}))
	if err != nil {
		return err
	}
	list, err := parse(string(text))
	if err != nil {
		return err
	}
	if existing := spec.Get("postRenderers"); existing == nil {
		spec.Add([]string{"postRenderers"}, "")
	} else if existing.Kind != yamledit.Scalar {
		existing.Clear()
	}
	spec.Get("postRenderers").SetCollection(list.Snapshot())
	return nil
}

func set(n *yamledit.Node, path []string, setting helm.Setting) bool {
	for len(path) > 0 && child(n, path[0]) != nil {
		n, path = child(n, path[0]), path[1:]
	}
	switch {
	case len(path) == 0 && n.Kind == yamledit.Scalar:
		n.SetString(setting.Text)
	case len(path) == 0, !n.Add(path, setting.Text):
		return false
	}
	if setting.SwitchesOn {
		n.Get(path...).SetLiteral("true")
	}
	return true
}

// Rewrite returns the document of the release with the change made. Unless the change is empty, it is
// written anew as a build writes an object, without a --- line, so that
// building the result gives the same text again.
func (c Change) Rewrite(document string) (string, error) {
	if c.IsEmpty() {
		return document, nil
	}
	release, err := parse(document)
	if err == nil {
		err = c.ApplyTo(release)
	}
	if err != nil {
		return "", err
	}
	var value map[string]any
	decoder := json.NewDecoder(bytes.NewReader(release.JSON()))
	decoder.UseNumber()
	if err = decoder.Decode(&value); err == nil {
		release, err = yamledit.FromValue(value)
	}
	if err != nil {
		return "", err
	}
	return yamledit.Formatter{}.Format(release), nil
}

func parse(text string) (*yamledit.Node, error) {
	document, err := yamledit.Parse(yamledit.Source{Text: text, Line: 1}, yamledit.NoLimits())
	if err != nil {
		return nil, err
	}
	return document.Root, nil
}
