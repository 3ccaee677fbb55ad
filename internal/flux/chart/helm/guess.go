package helm

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Guess is a set of inputs that may be different when the cluster renders the release.
// What changes in a render when they are changed depends on them.
type Guess uint8

// The inputs that are guessed.
const (
	// Chance is what a chart makes up, the time, and the number of the release's revision.
	Chance Guess = 1 << iota
	// SecretValues are known, but must not be copied, and change without a new build.
	SecretValues
	// VersionSuffix is what Flux adds to .Chart.Version.
	VersionSuffix
	// MissingValues are the entries of valuesFrom that have a targetPath and cannot be read.
	MissingValues
	// KeptVariables are placeholders that Flux has yet to fill in.
	KeptVariables
	// KubeVersion is the version of Kubernetes, unless all its three numbers are given.
	KubeVersion

	// AllGuesses has each of them.
	AllGuesses Guess = 1<<iota - 1
)

// Guesses returns the guesses that this release has.
func (r *Renderer) Guesses() Guess {
	guesses := Chance
	for guess, isMade := range map[Guess]bool{
		SecretValues:  r.HasSecrets(),
		VersionSuffix: r.release.Chart.Version != "",
		MissingValues: slices.ContainsFunc(r.layers, func(l layer) bool { return l.Unknown && l.TargetPath != "" }),
		KeptVariables: r.release.KeepsVariables,
		KubeVersion:   r.release.KubeVersion == "" || withoutPatch.MatchString(r.release.KubeVersion),
	} {
		if isMade {
			guesses |= guess
		}
	}
	return guesses
}

// changed returns a copy of the renderer in which some guesses are different. Each kept variable gets the given value.
func (r *Renderer) changed(guesses Guess, variable string) *Renderer {
	other := *r
	other.layers = slices.Clone(r.layers)
	if guesses&SecretValues != 0 {
		other.scrambleSecrets()
	}
	if guesses&VersionSuffix != 0 {
		chart, metadata := *r.chart, *r.chart.Metadata
		metadata.Version = otherSuffix(metadata.Version)
		chart.Metadata, other.chart = &metadata, &chart
	}
	if guesses&MissingValues != 0 {
		other.fillUnknown("another-unknown-value")
	}
	if guesses&KeptVariables != 0 {
		other.fillVariables(variable)
	}
	if guesses&KubeVersion != 0 {
		cluster := *r.cluster
		cluster.KubeVersion, other.cluster = r.oldKubeVersion(), &cluster
	}
	return &other
}

var suffix = regexp.MustCompile(`\+.*`)

// otherSuffix changes each character of a version's suffix, since a chart may show only the first few.
func otherSuffix(version string) string {
	return suffix.ReplaceAllStringFunc(version, func(old string) string { return strings.Map(nextCharacter, old) })
}

// GuessUnknown gives each targetPath whose value is unknown a stand-in, for a chart that requires
// one. It reports whether there is any. The stand-in counts as a secret, so that nothing repeats it.
func (r *Renderer) GuessUnknown() bool {
	r.fillUnknown("unknown-value")
	r.secrets = secretsOf(r.release.Secrets, r.layers)
	return r.Guesses()&MissingValues != 0
}

func (r *Renderer) fillUnknown(text string) {
	for i, l := range r.layers {
		if l.Unknown && l.TargetPath != "" {
			if standIn, err := readLayer(ValuesFrom{Text: text, TargetPath: l.TargetPath, Secret: true, Unknown: true}); err == nil {
				r.layers[i] = standIn
			}
		}
	}
}

var keptVariable = regexp.MustCompile(`\$\{[^}]*\}`)

// fillVariables replaces each placeholder in the release.
func (r *Renderer) fillVariables(value string) {
	r.inline = mapLeaves(r.inline, func(leaf any) any {
		if text, ok := leaf.(string); ok {
			return keptVariable.ReplaceAllLiteralString(text, value)
		}
		return leaf
	}).(Values)
	// An empty text would make these invalid.
	fill := func(text string) string { return keptVariable.ReplaceAllLiteralString(text, anyText) }
	r.release.Name, r.release.Namespace = fill(r.release.Name), fill(r.release.Namespace)
	r.release.PostRenderers = slices.Clone(r.release.PostRenderers)
	for i, p := range r.release.PostRenderers {
		var filled PostRenderer
		text, _ := json.Marshal(p) // It came from JSON.
		if json.Unmarshal([]byte(fill(string(text))), &filled) == nil {
			r.release.PostRenderers[i] = filled
		}
	}
}

// anyText is a value that is not empty, and that is valid in a name.
const anyText = "other"
