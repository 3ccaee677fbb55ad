package helm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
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

// separator is as lenient as Helm's, which takes ---apiVersion: for two lines.
var separator = regexp.MustCompile(`\n---[ \t]*`)

func split(template, stream string) (manifests []Manifest) {
	for _, text := range separator.Split("\n"+strings.TrimLeft(stream, " \t\r\n"), -1) {
		m := Manifest{Template: template, Text: strings.TrimLeft(text, " \t\r\n")}
		if strings.Contains(text, "helm.sh/hook") {
			root, _ := m.Parse() // Whoever reads the manifest reports the error.
			m.Hook = root.Get("metadata", "annotations", "helm.sh/hook").Text()
		}
		if m.Text != "" {
			manifests = append(manifests, m)
		}
	}
	return manifests
}

var errNoObject = errors.New("gives a document that is not an object")

// Parse returns a new tree, which is nil if there are only comments. Its error quotes nothing.
func (m Manifest) Parse() (*yamledit.Node, error) {
	document, err := yamledit.Parse(yamledit.Source{Text: m.Text, Line: 1}, yamledit.DefaultLimits())
	if located, ok := errors.AsType[*yamledit.Error](err); ok {
		return nil, fmt.Errorf("%s %w: its line %d is not valid YAML", m.Template, errNoObject, located.Line)
	}
	if err != nil || document.Root.IsNull() {
		return nil, err
	}
	if !document.Root.Is(yamledit.Mapping) {
		return nil, fmt.Errorf("%s %w", m.Template, errNoObject)
	}
	return document.Root, nil
}

func (m Manifest) identity() string {
	root, _ := m.Parse() // Whoever reads the manifest reports the error.
	return kube.Name(root)
}
