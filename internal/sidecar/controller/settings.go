package controller

import (
	"encoding/json"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/live"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/input/config"
	"github.com/flux-transform/flux-transform/internal/input/vars"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// settingsOf turns a spec into the settings that the config file and the flags fill too.
func settingsOf(object *v1alpha1.SourceTransform, variables map[string]transform.Variable, highest transform.Limits) (config.Settings, error) {
	spec := object.Spec
	settings := config.Settings{
		Include: spec.Include, Exclude: spec.Exclude, Schema: spec.Schema, AllowEmpty: spec.AllowEmpty,
		Layers: []vars.Layer{{Values: variables, Inline: spec.Substitute}}, SealIsSet: spec.Seal != nil,
		Options: transform.Options{
			Always: spec.Always, Undefined: transform.Undefined(spec.Undefined), Seal: spec.Seal != nil && *spec.Seal,
			RepairTypes: spec.RepairTypes, Images: images.Options(spec.Images),
		},
	}
	var err error
	if settings.Limits, err = config.LowerLimits(highest, transform.Limits(spec.Limits)); err != nil {
		return settings, stalled.fail(v1alpha1.InvalidSpecReason, "spec.limits: %v; the controller's --limit raises that", err)
	}
	for _, from := range spec.ValuesFrom {
		v := live.Variable{Name: from.Name, Default: from.Default, Source: live.Source{
			SourceRef: kube.Ref(from.SourceRef), SourcePath: from.SourcePath, Pattern: from.Pattern, Value: from.Value,
		}.Near(object.Namespace)}
		if err := v.Check(); err != nil {
			return settings, stalled.fail(v1alpha1.InvalidSpecReason, "spec.valuesFrom %s: %v", v.Name, err)
		}
		settings.ValuesFrom = append(settings.ValuesFrom, v)
	}
	if _, err := transform.New(settings.Options); err != nil {
		return settings, stalled.fail(v1alpha1.InvalidSpecReason, "%v", err)
	}
	return settings, nil
}

// fieldsOf returns nil if there is no build.
func fieldsOf(build *v1alpha1.Build) (*yamledit.Node, error) {
	if build == nil {
		return nil, nil
	}
	data, err := json.Marshal(build)
	if err != nil {
		return nil, err
	}
	document, err := yamledit.Parse(yamledit.Source{Text: string(data), Line: 1}, yamledit.DefaultLimits())
	if err != nil {
		return nil, stalled.fail(v1alpha1.InvalidSpecReason, "cannot read spec.build: %v", err)
	}
	return document.Root, nil
}
