package proof

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// edit is an entry of a kustomization that may select, copy or change an image.
type edit struct {
	place transform.Place
	// text is the entry, with the file that it names.
	text string
	// selector is set for an entry of images:.
	selector string
	// isGuess is set if the entry does not speak of images, and only the build can tell whether it touches one.
	isGuess bool
}

// editingFields are the lists in which any entry may be an edit.
var editingFields = []string{"images", "imageTags", "replacements", "vars", "transformers", "generators", "configurations"}

// editingPatch matches a patch that names a part of an image, reads values, or selects by a value that may hold an image.
var editingPatch = regexp.MustCompile(`(?i)image|registry|repository|annotationSelector|\bop\W+(test|copy|move)\b`)

// editsIn takes a kustomization, or the spec of a Flux Kustomization. read gives the text of a file that it names.
func editsIn(fields *yamledit.Node, locate func(*yamledit.Node) transform.Place, read func(string) string) (edits []*edit) {
	newEdit := func(entry *yamledit.Node) *edit {
		return &edit{place: locate(entry), text: entry.String() + read(entry.Text()) + read(layout.Field(entry, "path").Text())}
	}
	for _, field := range editingFields {
		for _, entry := range layout.Field(fields, field).Items() {
			e := newEdit(entry)
			if strings.HasPrefix(field, "image") {
				e.selector = layout.Field(entry, "name").Text()
			}
			edits = append(edits, e)
		}
	}
	for _, field := range []string{"patches", "patchesStrategicMerge", "patchesJson6902"} {
		for _, entry := range layout.Field(fields, field).Items() {
			// The patch's own text is added, since on one line its line feeds are escapes.
			e := newEdit(entry)
			patch := entry.Text() + layout.Field(entry, "patch").Text()
			e.isGuess = !editingPatch.MatchString(e.text + patch)
			if !e.isGuess || mayPatchImage(cmp.Or(read(entry.Text())+read(layout.Field(entry, "path").Text()), patch)) {
				edits = append(edits, e)
			}
		}
	}
	for _, generator := range layout.Field(fields, "configMapGenerator").Items() {
		for _, entry := range layout.Field(generator, "files").Items() {
			if key, name, hasKey := strings.Cut(entry.Text(), "="); hasKey && mayRelabelImage(key, name, read(name)) {
				edits = append(edits, &edit{place: locate(entry), text: entry.Text(), isGuess: true})
			}
		}
	}
	return edits
}

// blame returns the edit that has most to do with a difference, and of several the first. It only chooses a line to report.
func blame(edits []*edit, d difference) *edit {
	best, most := edits[0], 0
	for _, e := range edits {
		if score := e.concerns(d); score > most {
			best, most = e, score
		}
	}
	return best
}

func (e *edit) concerns(d difference) (score int) {
	if e.selector == "" {
		score++ // An entry of images: that matches nothing here has done nothing.
		for _, word := range []string{d.key, d.name} {
			if word != "" && strings.Contains(e.text, word) {
				score++
			}
		}
	}
	pattern, err := regexp.Compile("^" + e.selector + "$")
	for _, value := range []string{d.unmirrored, d.built, d.rendered} {
		ref, refErr := imageref.Parse(value)
		if refErr != nil {
			continue
		}
		if err == nil && pattern.MatchString(ref.Name()) || strings.Contains(e.text, ref.Path) {
			score++
			if ref.Version != "" && strings.Contains(e.text, ref.Version[1:]) {
				score++
			}
		}
	}
	return score
}
