// Package helm renders a release as helm-controller would, with Helm's own
// engine and kustomize. A chart can make it run for ever, so it is for workers.
//
// What a chart makes up, such as passwords, certificates and the time, comes
// from stand-ins that repeat, so that two renders can be compared exactly.
package helm

import "github.com/fluxcd/pkg/apis/kustomize"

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
}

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
