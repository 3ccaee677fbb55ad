// Package config holds the settings of a job, and fills them from
// .flux-transform.yaml and from named options, such as flags.
package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config/accept"
	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/transform"
)

// Mode is what a job does.
type Mode string

// The modes.
const (
	// Render transforms files as they are laid out.
	Render Mode = "render"
	// Build runs kustomize first.
	Build Mode = "build"
	// Recursive builds every Flux Kustomization that a folder leads to.
	Recursive Mode = "recursive"
)

// Modes returns every mode.
func Modes() []Mode { return []Mode{Render, Build, Recursive} }

// Strings is a list, which the config file may also give as one string.
type Strings []string

// Settings describe one job.
type Settings struct {
	// Mode is what to do with Path. The default is render.
	Mode Mode `json:"mode,omitempty"`
	// Path lists the input files and folders.
	Path Strings `json:"path,omitempty" holds:"paths"`
	// Output is the folder to write. Without it, manifests go to standard output.
	Output string `json:"output,omitempty" holds:"paths"`
	// Split writes one file for each object.
	Split bool `json:"split,omitempty"`
	// Objects lists files of objects to take such values from, as kubectl get -o yaml prints them.
	Objects Strings `json:"objects,omitempty" holds:"paths"`

	// Root is the top of the repository, which a build never leaves. The default is the Git root.
	Root string `json:"root,omitempty" holds:"paths"`
	// KustomizationFile holds a Flux Kustomization that gives a build its path, build fields and postBuild.
	KustomizationFile string `json:"kustomizationFile,omitempty" holds:"paths"`
	// KustomizationName chooses among several Kustomizations in that file.
	KustomizationName string `json:"kustomizationName,omitempty"`
	// AllowRemoteBases lets kustomize fetch what a kustomization names by URL.
	AllowRemoteBases bool `json:"allowRemoteBases,omitempty"`
	// Source maps the names of other Flux sources to folders that hold them.
	Source map[string]string `json:"source,omitempty" holds:"paths"`
	// Relink is the source that will carry the output, as KIND/NAME or KIND/NAMESPACE/NAME.
	Relink string `json:"relink,omitempty"`
	// RelinkPath is the path of the output folder within that source. The default is its top.
	RelinkPath string `json:"relinkPath,omitempty"`

	// StrictCoverage makes an error of each thing that a recursive run does not follow.
	StrictCoverage bool `json:"strictCoverage,omitempty"`
	// Fetch gets the sources, charts and remote bases that are not on disk from the network.
	Fetch bool `json:"fetch,omitempty"`
	// CacheDir keeps downloads and rendered Helm releases. The default is in the user's cache folder.
	CacheDir string `json:"cacheDir,omitempty" holds:"paths"`
	// KubeVersion is the version of Kubernetes that charts are rendered for.
	KubeVersion string `json:"kubeVersion,omitempty"`
	// APIVersions lists API versions that charts find in the cluster, beside those of the run's CRDs.
	APIVersions Strings `json:"apiVersions,omitempty"`
	// VerifyImages asks the mirror for each rewritten reference before anything is written.
	VerifyImages bool `json:"verifyImages,omitempty"`
	// ExtraImage lists more images to list, copy and verify, such as those that an operator starts.
	ExtraImage Strings `json:"extraImage,omitempty"`
	// Strict fails unless all that the cluster pulls is in the mirror's list.
	Strict bool `json:"strict,omitempty"`
	Content

	// Name is the name of the target, if the job is one.
	Name string `json:"-"`
	// SealIsSet tells seal: false from no word on it, for the front ends that seal by default.
	SealIsSet bool `json:"-"`
	// Layers are the sources of variables. A later one wins.
	Layers []vars.Layer `json:"-"`
	// Omit lists what is never an input: the config file, and the outputs of its targets.
	Omit []string `json:"-"`
	// JudgedLater keeps Judge from making errors of warnings, for a caller that calls it again.
	JudgedLater bool `json:"-"`
	// Warnings are about the file that the settings came from.
	Warnings fault.List `json:"-"`
}

// Content has the settings that a SourceTransform has too, under the same names.
type Content struct {
	// Include limits the transform to matching files. Others are copied.
	Include Strings `json:"include,omitempty"`
	// Exclude lists patterns of files that are copied as they are.
	Exclude Strings `json:"exclude,omitempty"`
	// AllowEmpty accepts an output folder without any object.
	AllowEmpty bool `json:"allowEmpty,omitempty"`
	// Schema lists CRD files and folders of CRDs or JSON schemas.
	Schema Strings `json:"schema,omitempty" holds:"paths"`
	// ValuesFrom lists variables that take their values from the fields of objects.
	ValuesFrom []live.Variable `json:"valuesFrom,omitempty"`
	// Charts renders each HelmRelease, for the types of its values and for its images.
	Charts bool `json:"charts,omitempty"`
	// Ignore lists findings and warnings to accept, each as RULE or RULE:GLOB.
	Ignore Strings `json:"ignore,omitempty"`
	transform.Options
}

func (s Settings) hasInput() bool { return len(s.Path) > 0 || s.KustomizationFile != "" }

// NamesVariables reports whether the job has a source of variables, however empty, or substitutes without one.
func (s Settings) NamesVariables() bool {
	return s.Always || slices.ContainsFunc(s.Layers, func(layer vars.Layer) bool { return !layer.IsEmpty() })
}

// Builds reports whether the job runs kustomize.
func (s Settings) Builds() bool { return s.Mode == Build || s.Mode == Recursive }

// Variables are the sources of variables, as the config file spells them.
type Variables struct {
	// VarsFile lists files of variables: dotenv, a flat map, or ConfigMap and Secret manifests.
	VarsFile Strings `json:"varsFile,omitempty"`
	// SecretVarsFile is like VarsFile, but its values never appear in messages.
	SecretVarsFile Strings `json:"secretVarsFile,omitempty"`
	// Env takes variables from the whole environment.
	Env bool `json:"env,omitempty"`
	// EnvPrefix takes the environment variables whose names start with one of these.
	EnvPrefix Strings `json:"envPrefix,omitempty"`
	// Substitute gives variables their values directly.
	Substitute map[string]string `json:"substitute,omitempty"`
}

func (v Variables) layer() vars.Layer {
	layer := vars.Layer{EnvPrefixes: v.EnvPrefix, Inline: v.Substitute}
	if v.Env {
		layer.EnvPrefixes = []string{""}
	}
	for i, path := range slices.Concat(v.VarsFile, v.SecretVarsFile) {
		layer.Files = append(layer.Files, vars.File{Path: path, Secret: i >= len(v.VarsFile)})
	}
	return layer
}

// LowerLimits returns highest with the limits that wanted sets, none of which may be higher.
func LowerLimits(highest, wanted transform.Limits) (transform.Limits, error) {
	result := highest.WithDefaults()
	limits, asked := fieldsOf(reflect.ValueOf(&result).Elem()), fieldsOf(reflect.ValueOf(wanted))
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		switch value := asked[name].Int(); {
		case value > limits[name].Int():
			return result, fmt.Errorf("%s cannot be above %d", name, limits[name].Int())
		case value != 0:
			limits[name].SetInt(value)
		}
	}
	return result, nil
}

// Judge drops the diagnostics that the user accepts, and applies Strict and StrictCoverage. Only a warning can be
// accepted, or an error for which isFinding, if set, is true.
func (s Settings) Judge(diagnostics fault.List, isFinding func(transform.Diagnostic) bool) fault.List {
	isAccepted := accept.Accepts(s.Ignore)
	diagnostics = slices.DeleteFunc(diagnostics, func(d transform.Diagnostic) bool {
		return (d.Severity == transform.SeverityWarning || isFinding != nil && isFinding(d)) && isAccepted(d)
	})
	for i, d := range diagnostics {
		if !s.JudgedLater && (s.Strict && rules.IsGap(d.Rule) || s.StrictCoverage && d.Rule == rules.Skipped) {
			diagnostics[i].Severity = transform.SeverityError
		}
	}
	return diagnostics
}
