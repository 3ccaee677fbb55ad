package proof

import (
	"bytes"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// intentions are where render is known to pull the same image from another place than build, and says so or was told to.
type intentions struct {
	mirror *images.Mirror
	// left has the paths of the images that render lists as left.
	left map[string]bool
	// templates has the fields in which render leaves a template, which kustomize's vars may fill.
	templates map[string]bool
	// excluded are the files that the user has render copy.
	excluded      [][]byte
	warnsOfPolicy bool
}

func intentionsOf(entries []tree.Entry, rendered *transform.Result, options images.Options) intentions {
	mirror, _ := images.New(options) // The transform has checked them.
	known := intentions{mirror: mirror, left: map[string]bool{}, templates: map[string]bool{}}
	for _, image := range rendered.Images {
		if image.Left != "" && !image.Selector {
			known.left[pathOf(image.Reference)] = true
			if strings.Contains(image.Reference, "$(") {
				known.templates[fieldOf(image)] = true
			}
		}
	}
	for _, entry := range entries {
		if entry.Handling == transform.Copy {
			known.excluded = append(known.excluded, entry.Data)
		}
	}
	known.warnsOfPolicy = slices.ContainsFunc(rendered.Diagnostics, func(d transform.Diagnostic) bool { return d.Rule == rules.PullPolicy })
	return known
}

func pathOf(reference string) string {
	if ref, err := imageref.Parse(reference); err == nil {
		return ref.Path
	}
	return reference
}

// fieldOf leaves out the object's name, which a build may change.
func fieldOf(image transform.Image) string {
	kind, _, _ := strings.Cut(image.Object, "/")
	return kind + " " + image.Field
}

// explain takes the images of the build that d is from.
func (known intentions) explain(d difference, built []transform.Image) bool {
	if d.isNeverPulled && known.warnsOfPolicy {
		destination, err := known.mirror.Rewrite(d.built)
		return err == nil && destination.String() == d.rendered
	}
	return isLessMirrored(d) && known.leaveImageAt(d, built)
}

// leaveImageAt reports whether the build mirrors an image at or beside d that render leaves.
func (known intentions) leaveImageAt(d difference, built []transform.Image) bool {
	return slices.ContainsFunc(built, func(image transform.Image) bool {
		return image.Object == d.object && strings.HasPrefix(image.Field, d.parent) && image.Left == "" && known.leaves(image)
	})
}

func (known intentions) leaves(image transform.Image) bool {
	path := pathOf(image.Reference)
	return known.left[path] || known.templates[fieldOf(image)] ||
		slices.ContainsFunc(known.excluded, func(data []byte) bool { return bytes.Contains(data, []byte(path)) })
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
