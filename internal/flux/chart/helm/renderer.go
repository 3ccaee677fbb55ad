// Package helm renders a release as helm-controller would, with Helm's own
// engine and kustomize. A chart can make it run for ever, so it is for workers.
//
// What a chart makes up, such as passwords, certificates and the time, comes
// from stand-ins that repeat, so that two renders can be compared exactly.
package helm

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"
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
	for _, template := range r.Templates() {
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
	Text []byte
	// Key is where its .Values lie in the values of the release.
	Key []string
}

// Templates returns each template.
func (r *Renderer) Templates() (all []Template) {
	for _, s := range scopes(r.chart, nil) {
		for _, file := range s.Templates {
			all = append(all, Template{file.Data, s.key})
		}
	}
	return all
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

// Chart is the files of a chart, with its subcharts unpacked.
type Chart struct {
	// Files has slash-separated names, and leaves out those of the subcharts.
	Files     map[string][]byte
	Subcharts []Chart
	// ValuesFiles, if any, are merged in order and replace values.yaml.
	ValuesFiles [][]byte
	// Version, if set, replaces the one in Chart.yaml.
	Version string
}

// Release is all that a render depends on.
type Release struct {
	Chart           Chart
	Name, Namespace string
	// Values is spec.values, in JSON.
	Values     []byte
	ValuesFrom []ValuesFrom
	// Secrets are values of the release that are secret although no Secret gave them.
	Secrets            []string
	PostRenderers      []PostRenderer
	PostRenderStrategy string
	// KeepsVariables is set if the release holds placeholders that Flux has yet to fill in.
	KeepsVariables bool
	// KubeVersion is empty if nobody has given it.
	KubeVersion string
	// RemoteSchemas has the documents that schemas refer to, by their URLs.
	RemoteSchemas map[string][]byte
	// APIVersions add to those that every cluster serves.
	APIVersions            []string
	SkipsSchema, SkipsCRDs bool
}

// ValuesFrom is an entry of valuesFrom, with the text that it names.
type ValuesFrom struct {
	Text, TargetPath string
	Literal, Secret  bool
	// Absent is set if there is no text. Unknown is set too if the cluster will have one.
	Absent, Unknown bool
}

// PostRenderer is the kustomize field of an entry of postRenderers.
type PostRenderer struct {
	Patches []kustomize.Patch `json:"patches,omitempty"`
	Images  []kustomize.Image `json:"images,omitempty"`
}

// Setting is a change to spec.values.
type Setting struct {
	// Path has keys, and indexes of lists that spec.values holds.
	Path []string
	// Text is the new value, unless SwitchesOn makes that true.
	Text       string
	SwitchesOn bool
	Form       Form
}

// Form says how a Setting holds its text.
type Form uint8

// The forms of a Setting.
const (
	// Whole is the value itself.
	Whole Form = iota
	// Item is one more item for the list that spec.values has there, or for a new one.
	Item
	// NamedItem is such an item with the one key "name".
	NamedItem
)

// Origins of a value other than an entry of valuesFrom, which is known by its index.
const (
	FromChart = -1 - iota
	FromSpec
)

// Refusal is a value that the chart does not take. It holds no secret.
type Refusal struct {
	Path   []string
	Origin int
	Why    string
	// MayBeMended is set if one more entry of valuesFrom could make the value right.
	MayBeMended bool
}

func (r *Refusal) Error() string { return r.Why }
