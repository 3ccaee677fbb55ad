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
	// Changes are the guesses to make differently.
	Changes Guess
}

// Render returns the manifests after the user's post-renderers, with hooks. Those of
// an install come first, then the objects that only an upgrade has, then the twins.
func (r *Renderer) Render(v Variant) ([]Manifest, error) {
	v.Changes &= r.Guesses()
	if v.Changes == 0 {
		return r.installAndUpgrade(v)
	}
	// An empty value also turns off what a variable may turn off, but the chart may require one.
	manifests, err := r.changed(v.Changes, "").installAndUpgrade(v)
	if err != nil && v.Changes&KeptVariables != 0 {
		return r.changed(v.Changes, anyText).installAndUpgrade(v)
	}
	return manifests, err
}

func (r *Renderer) installAndUpgrade(v Variant) ([]Manifest, error) {
	install, err := r.render(v, false)
	if err != nil || !r.upgradeDiffers {
		return install, err
	}
	// Many charts refuse an upgrade that cannot look up the passwords of the install.
	upgrade, _ := r.render(v, true)
	upgrade = slices.DeleteFunc(upgrade, func(m Manifest) bool { return slices.Contains(install, m) })
	if len(upgrade) == 0 {
		r.upgradeDiffers = len(v.Settings) > 0 // If the release as it is given has no difference, later renders need not look.
		return install, nil
	}
	installed := map[string]bool{}
	for _, m := range install {
		installed[m.identity()] = true
	}
	var twins []Manifest
	for _, m := range upgrade {
		if m.IsTwin = installed[m.identity()]; m.IsTwin {
			twins = append(twins, m)
		} else {
			install = append(install, m)
		}
	}
	return append(install, twins...), nil
}

func (r *Renderer) render(v Variant, isUpgrade bool) ([]Manifest, error) {
	values, err := r.compose(v.Settings)
	if err != nil {
		return nil, err
	}
	options := common.ReleaseOptions{Name: r.release.Name, Namespace: r.release.Namespace, Revision: 1, IsInstall: !isUpgrade, IsUpgrade: isUpgrade}
	again := v.Changes&Chance != 0
	if again {
		options.Revision++
	}
	// Helm's own validation would load remote schemas.
	top, err := util.ToRenderValuesWithSchemaValidation(r.chart, values, options, r.cluster, true)
	if err != nil {
		return nil, err
	}
	// Without a client, lookup finds nothing. The engine has no env, and no DNS unless asked.
	files, err := engine.Engine{CustomTemplateFuncs: madeUpFunctions(again)}.RenderWithContext(context.Background(), r.chart, top)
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
