package proof

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// accepted describes where render pulls the same image from another place than build, and warns of it or was told to.
type accepted struct {
	mirror *images.Mirror
	// left has the paths of the images that render lists as left.
	left map[string]bool
	// templates has the fields in which render leaves a template, which kustomize's vars may fill.
	templates map[string]bool
	// excluded are the files that the user has render copy.
	excluded      []string
	warnsOfPolicy bool
}

func newAccepted(entries []tree.Entry, result *transform.Result, options images.Options) accepted {
	mirror, _ := images.New(options) // The transform has checked them.
	a := accepted{mirror: mirror, left: map[string]bool{}, templates: map[string]bool{}}
	for _, image := range result.Images {
		if image.Left != "" && !image.Selector {
			a.left[imageref.Of(image.Reference).Path] = true
			if strings.Contains(image.Reference, "$(") {
				a.templates[fieldOf(image)] = true
			}
		}
	}
	for _, entry := range entries {
		if entry.Handling == transform.Copy {
			a.excluded = append(a.excluded, entry.Text)
		}
	}
	a.warnsOfPolicy = slices.ContainsFunc(result.Diagnostics, func(d transform.Diagnostic) bool { return d.Rule == rules.PullPolicy })
	return a
}

// fieldOf returns an image's kind and field. It leaves out the object's name, which a build may change.
func fieldOf(image transform.Image) string {
	kind, _, _ := strings.Cut(image.Object, "/")
	return kind + " " + image.Field
}

// has reports whether a difference is accepted. built has the images of its build, and
// bySubstitution the differences that remain without the mirror.
func (a accepted) has(d difference, built []transform.Image, bySubstitution map[difference]bool) bool {
	isLeft := slices.ContainsFunc(built, func(image transform.Image) bool {
		return image.Object == d.object && strings.HasPrefix(image.Field, d.parent) && image.Left == "" && a.leaves(image)
	})
	if d.isNeverPulled && a.warnsOfPolicy {
		if destination, err := a.mirror.Rewrite(d.built); err == nil && destination.String() == d.rendered {
			return true
		}
	} else if isLeft && isLessMirrored(d) {
		return true
	}
	if isLeft {
		d.built = d.unmirrored
	}
	return bySubstitution[d]
}

// leaves reports whether render leaves an image that the build mirrors.
func (a accepted) leaves(image transform.Image) bool {
	path := imageref.Of(image.Reference).Path
	return a.left[path] || a.templates[fieldOf(image)] ||
		slices.ContainsFunc(a.excluded, func(text string) bool { return strings.Contains(text, path) })
}

// isLessMirrored reports whether each rendered word is that of the build, with or without the mirror.
func isLessMirrored(d difference) bool {
	built, rendered, unmirrored := strings.Fields(d.built), strings.Fields(d.rendered), strings.Fields(d.unmirrored)
	if len(rendered) != len(built) || len(rendered) != len(unmirrored) {
		return d.rendered == d.unmirrored
	}
	for i, word := range rendered {
		if word != built[i] && word != unmirrored[i] {
			return false
		}
	}
	return true
}
