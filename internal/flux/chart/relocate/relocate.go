// Package relocate finds the image references in the render of a release, and
// the change to the release that moves them to the mirror. It is for workers.
//
// It knows no chart. It marks the values that could decide a reference
// (knobs.go), renders to see where the marks end up (byvalues.go), and leaves
// the rest to a post-renderer (bypostrenderer.go). Each step is kept only if
// its render equals the first in all but the references (proof.go), and copies
// nothing that the cluster may render differently (guess.go). The pull secret
// comes last, by the same two means (login.go, loginbyvalues.go, loginbypatch.go).
package relocate

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Options say what to do with a render.
type Options struct {
	// Images says where references go.
	Images images.Options
	// ListsOnly gives each reference its new name and makes no change, which mostly spares the renders of the search.
	ListsOnly bool
	// VersionFloats is set if the cluster may run the release with another version of the chart.
	// The change then holds no tag and no patch.
	VersionFloats bool
	// Keeps says what Result.Objects is to hold.
	Keeps Detail
}

// Detail says how much of a render is kept.
type Detail uint8

const (
	// NoObjects keeps nothing, unless the chart makes one of Flux's objects.
	NoObjects Detail = iota
	// PlainObjects keeps the text of each, and finds the fields that are secret.
	PlainObjects
	// ComparableObjects also keeps those in crds/, and finds the fields that are generated or secret. That takes more renders.
	ComparableObjects
)

// Result is what a render holds, and the proved change.
type Result struct {
	Images       []Image
	Logins       Logins
	Settings     []helm.Setting
	PostRenderer helm.PostRenderer
	Objects      []Object
	MakesFlux    bool
	Repeats      []Repeat
}

// mover holds the state of one search.
type mover struct {
	renderer *helm.Renderer
	options  Options
	mirror   *images.Mirror
	rules    []imagescan.Rule
	values   helm.Values
	// parsed has the objects of each manifest by its text, since most are the same in every render.
	parsed map[string][]*object
	// known has references, and names without a version, that are images wherever they stand.
	known map[string]bool

	// first is the release as it is given, and current has the change so far.
	first, current *render
	// changed has the results of with.
	changed map[helm.Guess]*render
	renders int

	turned   []knob
	permits  []helm.Setting
	settings []helm.Setting
	steps    []step
}

// Run renders a release, whose values are given, and moves its references. Its errors may hold secrets.
func Run(renderer *helm.Renderer, values helm.Values, options Options) (result Result, err error) {
	m := &mover{renderer: renderer, options: options, values: values, parsed: map[string][]*object{}, known: map[string]bool{}}
	if m.mirror, err = images.New(options.Images); err != nil {
		return result, err
	}
	if m.rules, err = imagescan.ParseImagePaths(options.Images.ImagePath); err != nil {
		return result, err
	}
	if m.first, err = m.render(helm.Variant{}); err != nil {
		return result, err
	}
	m.current, m.changed = m.first, map[helm.Guess]*render{0: m.first}
	m.learn()

	pending := m.pending(m.first)
	if len(pending) > 0 && !renderer.LacksValues() && (!options.ListsOnly || m.mayHaveFollowers(pending)) {
		m.moveByValues()
	}
	afterValues := m.current
	if len(pending) > 0 && !options.ListsOnly {
		m.moveByPostRenderer()
	}
	m.addFollowers(afterValues)
	result.Images = m.images(afterValues)
	if options.ListsOnly {
		m.settings, m.current = nil, m.first
	}
	result.Logins = m.logIn(afterValues)
	result.Settings, result.PostRenderer = m.settings, postRendererOf(m.steps)
	result.MakesFlux = slices.ContainsFunc(m.first.objects, func(o *object) bool { return kube.TypeOf(o.root).IsFlux() })
	if result.MakesFlux || options.Keeps != NoObjects {
		result.Objects = m.objects(result.MakesFlux || options.Keeps == ComparableObjects || renderer.HasSecrets())
	}
	if options.Keeps == ComparableObjects {
		result.Objects = append(result.Objects, m.crds()...)
	}
	result.Repeats = m.repeats()
	return result, nil
}
