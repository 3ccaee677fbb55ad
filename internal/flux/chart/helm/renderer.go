package helm

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// Renderer renders one release, as often as needed.
type Renderer struct {
	release Release
	chart   *chart.Chart
	inline  Values
	layers  []layer
	secrets secrets
	cluster *common.Capabilities
	schemas []schema
	// given are the user's values, without any Setting.
	given Values
	// upgradeDiffers is set if an upgrade renders something that an install does not.
	upgradeDiffers bool
}

// New loads a release. An error about one entry of valuesFrom is a *Refusal.
func New(release Release) (r *Renderer, err error) {
	r = &Renderer{release: release}
	if r.chart, err = load(release.Chart); err != nil {
		return nil, err
	}
	if r.inline, err = common.ReadValues(release.Values); err != nil {
		return nil, &Refusal{Origin: FromSpec, Why: "it is not a map"}
	}
	for i, from := range release.ValuesFrom {
		l, err := readLayer(from)
		if err != nil { // The cause would quote the text.
			return nil, &Refusal{Origin: i, Why: "its text is not a YAML map, or with targetPath, not a value as in `helm --set`"}
		}
		r.layers = append(r.layers, l)
	}
	r.secrets = secretsOf(release.Secrets, r.layers)
	values, err := r.compose(nil)
	if err != nil {
		return nil, err
	}
	r.given = clone(values)
	if err := chartutil.ProcessDependencies(r.chart, values); err != nil {
		return nil, fmt.Errorf("its dependencies: %s", r.secrets.Redact(err.Error()))
	}
	for template := range r.Templates() {
		r.upgradeDiffers = r.upgradeDiffers || bytes.Contains(template.Text, []byte(".IsUpgrade")) || bytes.Contains(template.Text, []byte(".IsInstall"))
	}
	r.cluster, err = r.capabilities()
	return r, err
}

func load(c Chart) (*chart.Chart, error) {
	var files []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		files = append(files, &archive.BufferedFile{Name: name, Data: c.Files[name]})
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, err
	}
	if c.Version != "" {
		loaded.Metadata.Version = c.Version
	}
	if len(c.ValuesFiles) > 0 {
		loaded.Values = Values{}
	}
	for _, text := range c.ValuesFiles {
		values, err := common.ReadValues(text)
		if err != nil {
			return nil, fmt.Errorf("a file of valuesFiles: %w", err)
		}
		loaded.Values = loader.MergeMaps(loaded.Values, values)
	}
	for _, subchart := range c.Subcharts {
		inner, err := load(subchart)
		if err != nil {
			return nil, fmt.Errorf("a subchart of %s: %w", loaded.Name(), err)
		}
		loaded.AddDependency(inner)
	}
	return loaded, nil
}

// Values returns the values that the templates see.
func (r *Renderer) Values(settings []Setting) (Values, error) {
	values, err := r.compose(settings)
	if err != nil {
		return nil, err
	}
	return util.CoalesceValues(r.chart, values)
}

// Template is a template of the chart or of a subchart that is switched on.
type Template struct {
	Name string
	Text []byte
	// Key is where its .Values lie in the values of the release.
	Key []string
}

// Templates yields each template.
func (r *Renderer) Templates() iter.Seq[Template] {
	return func(yield func(Template) bool) {
		for _, s := range scopes(r.chart, nil) {
			for _, file := range s.Templates {
				if !yield(Template{file.Name, file.Data, s.key}) {
					return
				}
			}
		}
	}
}

// scope is a chart with the key of its values.
type scope struct {
	*chart.Chart
	key []string
}

func scopes(c *chart.Chart, key []string) []scope {
	all := []scope{{c, key}}
	for _, subchart := range c.Dependencies() {
		all = append(all, scopes(subchart, append(slices.Clip(key), subchart.Name()))...)
	}
	return all
}

func makesObjects(template string) bool {
	return !strings.HasPrefix(path.Base(template), "_") && !strings.HasSuffix(template, "NOTES.txt")
}
