package helm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/engine"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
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
	for i, m := range manifests {
		manifests[i].SkipsPostRenderers = m.Hook != "" && !r.PostRendersHooks()
	}
	for i, postRenderer := range r.release.PostRenderers {
		if manifests, err = r.PostRender(manifests, postRenderer); err != nil {
			return nil, fmt.Errorf("postRenderers[%d]: %w", i, err)
		}
	}
	return manifests, nil
}

// Manifest is one rendered document.
type Manifest struct {
	// Template names what made it.
	Template string
	// Text ends in a line feed.
	Text string
	// EndsOpen is set if the template left that line feed out. Whether a block
	// of text at the end then has one depends on the version of Helm.
	EndsOpen bool
	// Hook is the annotation helm.sh/hook.
	Hook string
	// IsTwin is set if this is the form that an object of the install has in an upgrade.
	IsTwin bool
	// SkipsPostRenderers is set if helm-controller applies the text as it is, without running it through kustomize.
	SkipsPostRenderers bool
}

// split is as lenient as Helm, which takes ---apiVersion: for two lines.
func split(template, stream string) (manifests []Manifest) {
	texts := strings.Split("\n"+strings.TrimLeft(stream, " \t\r\n"), "\n---")
	for i, text := range texts {
		m := Manifest{Template: template, Text: strings.TrimLeft(text, " \t\r\n") + "\n"}
		m.EndsOpen = i == len(texts)-1 && !strings.HasSuffix(strings.TrimRight(text, " \t"), "\n")
		if i == len(texts)-1 && strings.HasSuffix(m.Text, "\n\n") {
			m.Text = m.Text[:len(m.Text)-1]
		}
		if strings.Contains(text, "helm.sh/hook") {
			root, _ := m.Parse() // Whoever reads the manifest reports the error.
			m.Hook = root.Get("metadata", "annotations", "helm.sh/hook").Text()
		}
		if m.Text != "\n" {
			manifests = append(manifests, m)
		}
	}
	return manifests
}

var errNoObject = errors.New("gives a document that is not an object")

// Parse returns a new tree of what the cluster gets, which is nil if there are only comments. Its error quotes nothing.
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
	// helm-controller adds its labels with kustomize, which takes these words for strings and puts them in quotes.
	for n := range document.Root.Scalars() {
		if !m.SkipsPostRenderers && n.Style == yamledit.Plain && n.Tag() == "" && isOldBoolean(n.Value) {
			n.SetString(n.Value)
		}
	}
	return document.Root, nil
}

// isOldBoolean reports whether text, such as on or no, is a boolean only in YAML 1.1.
func isOldBoolean(text string) bool {
	return len(text) < len("true") && yamledit.Read(text).Type == yamledit.Bool
}

func (m Manifest) identity() string {
	root, _ := m.Parse() // Whoever reads the manifest reports the error.
	return kube.Name(root)
}

// The values of postRenderStrategy beside the default, combined.
const (
	noHooks  = "nohooks"
	separate = "separate"
)

// PostRendersHooks reports whether the release's post-renderers see its hooks.
func (r *Renderer) PostRendersHooks() bool { return r.release.PostRenderStrategy != noHooks }

// PostRender runs one post-renderer on what Render has returned.
func (r *Renderer) PostRender(manifests []Manifest, p PostRenderer) ([]Manifest, error) {
	first := slices.IndexFunc(manifests, func(m Manifest) bool { return m.IsTwin })
	if first < 0 {
		return r.runByStrategy(manifests, p)
	}
	// kustomize takes each object only once.
	install, installErr := r.runByStrategy(manifests[:first], p)
	twins, err := r.runByStrategy(manifests[first:], p)
	for i := range twins {
		twins[i].IsTwin = true
	}
	return append(install, twins...), cmp.Or(installErr, err)
}

func (r *Renderer) runByStrategy(manifests []Manifest, p PostRenderer) ([]Manifest, error) {
	strategy := r.release.PostRenderStrategy
	if strategy != noHooks && strategy != separate {
		return p.run(manifests)
	}
	var hooks, others []Manifest
	for _, m := range manifests {
		if m.Hook != "" {
			hooks = append(hooks, m)
		} else {
			others = append(others, m)
		}
	}
	others, err := p.run(others)
	if err == nil && strategy == separate {
		hooks, err = p.run(hooks)
	}
	return append(others, hooks...), err
}

func (p PostRenderer) run(manifests []Manifest) ([]Manifest, error) {
	if len(manifests) == 0 {
		return nil, nil
	}
	const input = "helm-output.yaml"
	var stream strings.Builder
	for _, m := range manifests {
		stream.WriteString("---\n" + m.Text)
	}
	kustomization, err := json.Marshal(struct {
		PostRenderer
		Resources []string `json:"resources"`
	}{p, []string{input}})
	files := filesys.MakeFsInMemory()
	if err := errors.Join(err, files.WriteFile(input, []byte(stream.String())), files.WriteFile("kustomization.yaml", kustomization)); err != nil {
		return nil, err
	}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err != nil {
		return nil, err
	}
	output, err := resources.AsYaml()
	return split("a post-renderer", string(output)), err
}
