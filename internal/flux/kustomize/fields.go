package kustomize

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Flux's generator does the job of this file, but only on a disk, and its errors
// have no position. TestTopEqualsFlux holds the two to the same result.

// Fields returns the fields of a Flux Kustomization's spec that shape its build.
func Fields() []string {
	return []string{
		"patches", "patchesStrategicMerge", "patchesJson6902", "images", "components", "ignoreMissingComponents",
		"targetNamespace", "namePrefix", "nameSuffix", "buildMetadata",
	}
}

// addFields puts the build fields of a Flux Kustomization into the top kustomization.
func (v *view) addFields(top *types.Kustomization, dir string) {
	flux := v.request.Flux
	spec, read := flux.spec(), fieldReader{flux, &v.faults}
	read.replace(&top.Namespace, spec.Get("targetNamespace"))
	read.replace(&top.NamePrefix, spec.Get("namePrefix"))
	read.replace(&top.NameSuffix, spec.Get("nameSuffix"))

	for i, entry := range read.maps(spec.Get("patches")) {
		read.text(entry.Get("patch")) // For its type; v.patches has the text.
		top.Patches = append(top.Patches, types.Patch{Patch: v.prepare(v.patches[i]), Target: read.selector(entry.Get("target"))})
	}
	addRetiredPatches(top, spec, read)
	for _, entry := range read.maps(spec.Get("images")) {
		top.Images = overrideImage(top.Images, read.image(entry))
	}

	mayLack := spec.Get("ignoreMissingComponents").Text() == "true"
	for _, item := range read.list(spec.Get("components")) {
		if path := read.text(item); v.takesComponent(path, dir, mayLack, func() transform.Place { return flux.Locate(item) }) {
			top.Components = append(top.Components, path)
		}
	}

	if options := read.list(spec.Get("buildMetadata")); len(options) > 0 {
		top.BuildMetadata = nil
		for _, option := range options {
			top.BuildMetadata = append(top.BuildMetadata, read.text(option))
		}
	}
}

// addRetiredPatches reads the fields that only Flux's beta APIs have.
//
//nolint:staticcheck // kustomize's fields of the same names are deprecated too.
func addRetiredPatches(top *types.Kustomization, spec *yamledit.Node, read fieldReader) {
	for _, entry := range read.maps(spec.Get("patchesStrategicMerge")) {
		top.PatchesStrategicMerge = append(top.PatchesStrategicMerge, types.PatchStrategicMerge(entry.JSON()))
	}
	for _, entry := range read.maps(spec.Get("patchesJson6902")) {
		patch := types.Patch{Target: read.selector(entry.Get("target"))}
		if operations := entry.Get("patch"); read.maps(operations) != nil {
			patch.Patch = string(operations.JSON())
		}
		top.PatchesJson6902 = append(top.PatchesJson6902, patch)
	}
}

// overrideImage changes only what the override sets. A tag and a digest are one setting.
func overrideImage(images []types.Image, override types.Image) []types.Image {
	i := slices.IndexFunc(images, func(image types.Image) bool { return image.Name == override.Name })
	if i < 0 {
		return append(images, override)
	}
	if override.NewName != "" {
		images[i].NewName = override.NewName
	}
	if override.NewTag+override.Digest != "" {
		images[i].NewTag, images[i].Digest = override.NewTag, override.Digest
	}
	return images
}

// refusedByFlux matches the components that Flux takes for remote or absolute.
var refusedByFlux = regexp.MustCompile(`(?i)^(/|file:///|(git::|gh:|ssh://|https?://|git@|github\.com[:/]).)`)

func (v *view) takesComponent(path, dir string, mayLack bool, place func() transform.Place) bool {
	if refusedByFlux.MatchString(path) || filepath.IsAbs(path) {
		v.faults.Error(place(), rules.BuildPath, "Flux takes a component only by a relative path", "keep it in the repository, and give its path from spec.path")
		return false
	}
	if file, err := v.stat(filepath.Join(dir, path)); mayLack && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, source.ErrOutside) || file.Left.IsChosen()) {
		return false
	}
	reference := layout.Reference{Path: path, Role: layout.Resource}
	if v.isRemote(reference, dir) { // Flux's rule lets some spellings through.
		v.refuseRemote(place())
	}
	v.checkReference(reference, dir, place)
	return true
}

// fieldReader reads the values in a Flux Kustomization's spec. For one that is
// missing or null it returns the zero value, and so it does after reporting a wrong type.
type fieldReader struct {
	flux   *Flux
	faults *fault.List
}

func (r fieldReader) expect(n *yamledit.Node, isRight bool, what, fix string) bool {
	if !isRight {
		r.faults.Error(r.flux.Locate(n), rules.Kustomize, n.Path(r.flux.spec())+" must be "+what, fix)
	}
	return isRight
}

func (r fieldReader) text(n *yamledit.Node) string {
	if n.IsNull() || !r.expect(n, n.IsString(), "a string", "put the text in quotes") {
		return ""
	}
	return n.Value
}

// replace sets the field unless n is null. An empty string counts as a value.
func (r fieldReader) replace(field *string, n *yamledit.Node) {
	if !n.IsNull() {
		*field = r.text(n)
	}
}

func (r fieldReader) list(n *yamledit.Node) []*yamledit.Node {
	r.expect(n, n.IsNull() || n.Is(yamledit.Sequence), "a list", "start each item with a dash")
	return n.Items()
}

func (r fieldReader) isMap(n *yamledit.Node) bool {
	return r.expect(n, n.Is(yamledit.Mapping), "a map", "check the indentation of its fields")
}

// maps returns the items of a list of maps.
func (r fieldReader) maps(n *yamledit.Node) []*yamledit.Node {
	for _, item := range r.list(n) {
		r.isMap(item)
	}
	return n.Items()
}

func (r fieldReader) selector(n *yamledit.Node) *types.Selector {
	if n.IsNull() || !r.isMap(n) {
		return nil
	}
	s := &types.Selector{LabelSelector: r.text(n.Get("labelSelector")), AnnotationSelector: r.text(n.Get("annotationSelector"))}
	s.Group, s.Version, s.Kind = r.text(n.Get("group")), r.text(n.Get("version")), r.text(n.Get("kind"))
	s.Namespace, s.Name = r.text(n.Get("namespace")), r.text(n.Get("name"))
	return s
}

func (r fieldReader) image(n *yamledit.Node) types.Image {
	return types.Image{Name: r.text(n.Get("name")), NewName: r.text(n.Get("newName")), NewTag: r.text(n.Get("newTag")), Digest: r.text(n.Get("digest"))}
}
