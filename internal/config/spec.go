package config

import (
	"reflect"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// unread stands for a field that is not a setting. The decoder passes over it.
type unread struct{}

// FromSpec reads the spec of a SourceTransform in a namespace. variables are those of its
// substituteFrom, and nil without any. locate returns where a node of the spec was written.
func FromSpec(spec *yamledit.Node, namespace string, variables map[string]transform.Variable, locate func(*yamledit.Node) transform.Place) (Settings, fault.List) {
	var fields struct {
		Content
		Substitute map[string]string `json:"substitute"`

		SourceRef          unread `json:"sourceRef"`
		Build              unread `json:"build"`
		Recursive          unread `json:"recursive"`
		SubstituteFrom     unread `json:"substituteFrom"`
		ServiceAccountName unread `json:"serviceAccountName"`
		DependsOn          unread `json:"dependsOn"`
		Suspend            unread `json:"suspend"`
	}
	d := &decoder{locate: locate}
	d.decode(spec, reflect.ValueOf(&fields).Elem())
	settings := Settings{Content: fields.Content, SealIsSet: !spec.Get("seal").IsNull(), Layers: []vars.Layer{{Values: variables, Inline: fields.Substitute}}}
	if !spec.Get("build").IsNull() {
		settings.Mode = Build
	} else if recursive := spec.Get("recursive"); recursive.Text() == "true" {
		d.fail(recursive, "recursive needs build", "")
	} else if settings.Charts {
		d.fail(spec.Get("charts"), "charts needs build", "")
	}
	for i := range settings.ValuesFrom {
		settings.ValuesFrom[i].Source = settings.ValuesFrom[i].Near(namespace)
	}
	if d.faults == nil {
		d.check(spec, settings)
	}
	return settings, d.faults
}
