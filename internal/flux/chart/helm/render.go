package helm

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/engine"
)

// Variant says how one render differs from the release as it is given.
type Variant struct {
	Settings []Setting
	// Later is a later render of the same release: an upgrade, with other made-up values and another version suffix.
	Later bool
	// OtherSecrets scrambles the secret values.
	OtherSecrets bool
}

// Render returns the manifests after the user's post-renderers, with hooks and with what only an upgrade has.
func (r *Renderer) Render(v Variant) ([]Manifest, error) {
	if v.OtherSecrets {
		r = r.scrambled()
	}
	manifests, err := r.render(v, false)
	if err != nil || !r.knowsUpgrades && !v.Later {
		return manifests, err
	}
	// Many charts refuse an upgrade that cannot look up the passwords of the install.
	upgrade, _ := r.render(v, true)
	places := map[string]int{}
	for i, m := range manifests {
		places[m.identity()] = i
	}
	for _, m := range upgrade {
		if i, found := places[m.identity()]; !found {
			manifests = append(manifests, m)
		} else if v.Later && manifests[i].Hook == m.Hook {
			manifests[i] = m
		}
	}
	return manifests, nil
}

func (r *Renderer) render(v Variant, isUpgrade bool) ([]Manifest, error) {
	values, err := r.compose(v.Settings)
	if err != nil {
		return nil, err
	}
	options := common.ReleaseOptions{Name: r.release.Name, Namespace: r.release.Namespace, Revision: 1, IsInstall: !isUpgrade, IsUpgrade: isUpgrade}
	if v.Later {
		options.Revision++
		if version := r.release.Chart.Version; version != "" {
			r.chart.Metadata.Version = version + "0"
			defer func() { r.chart.Metadata.Version = version }()
		}
	}
	// Helm's own validation would load remote schemas.
	top, err := util.ToRenderValuesWithSchemaValidation(r.chart, values, options, r.cluster, true)
	if err != nil {
		return nil, err
	}
	// Without a client, lookup finds nothing. The engine has no env, and no DNS unless asked.
	files, err := engine.Engine{CustomTemplateFuncs: madeUpFunctions(v.Later)}.RenderWithContext(context.Background(), r.chart, top)
	if err != nil {
		return nil, err
	}
	var manifests []Manifest
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if makesObjects(name) {
			manifests = append(manifests, split(name, files[name])...)
		}
	}
	for i, postRenderer := range r.release.PostRenderers {
		if manifests, err = r.PostRender(manifests, postRenderer); err != nil {
			return nil, fmt.Errorf("postRenderers[%d]: %w", i, err)
		}
	}
	return manifests, nil
}
