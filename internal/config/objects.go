package config

import (
	"reflect"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/kube"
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

// FromFunctionConfig reads the functionConfig of a KRM function, which may be
// nil. Its spec has the settings of the config file that concern a stream. A
// ConfigMap, which is what kpt makes of arguments, has variables and image options.
func FromFunctionConfig(file string, object *yamledit.Node) (Settings, fault.List) {
	d := &decoder{file: file}
	var spec struct {
		transform.Options
		Variables
		Schema Strings `json:"schema"`
		Ignore Strings `json:"ignore"`
	}
	d.decode(object.Get("spec"), reflect.ValueOf(&spec).Elem())
	settings := Settings{Content: Content{Options: spec.Options, Schema: spec.Schema, Ignore: spec.Ignore}, Warnings: d.warnings}
	settings.Layers = append(settings.Layers, spec.layer())
	if d.faults == nil {
		d.check(object.Get("spec"), settings)
	}
	if d.faults != nil {
		return settings, d.faults
	}

	variable, _ := OptionNamed("var")
	for entry := range kube.Data(object) {
		assignment := Assignment{variable, entry.Key.Value + "=" + entry.Value}
		if option, ok := OptionNamed(entry.Key.Value); ok && isStreamOption(option) {
			assignment = Assignment{option, entry.Value}
		}
		if kube.TypeOf(object).IsCore("Secret") {
			d.fail(object.Get("kind"), "a functionConfig is no place for secrets, since it is printed with the output", "use secretVarsFile in a spec")
			break
		}
		var err error
		if settings, err = settings.With([]Assignment{assignment}); err != nil {
			d.fail(entry.Key, err.Error(), "")
			break
		}
	}
	return settings, d.faults
}

// isStreamOption is true of the options that read no file and no environment.
func isStreamOption(o Option) bool {
	return o.Group == ImageOptions && !o.NeedsInventory() || o.Group == RepairOptions || slices.Contains([]string{"always", "undefined", "ignore"}, o.Name)
}
