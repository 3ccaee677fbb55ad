package transform

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// partBytes is enough text that a part's own cost does not count, and little enough to keep all cores busy.
const partBytes = 16 << 10

// part is documents that follow each other in a file. One goroutine transforms
// them and keeps only their outcome, so that no parsed tree stays in memory.
type part struct {
	file *file
	text yamledit.Source
	// isLate is set for kustomizations, which depend on what became of the files that they name.
	isLate bool

	outcome
	// lastGrown is the line of the last document that values have added to.
	lastGrown int
}

// outcome is what remains of the work on one or more documents.
type outcome struct {
	edits       []yamledit.Edit
	changes     []Change
	images      []Image
	diagnostics []Diagnostic
	objects     int
	holdsSecret bool
	// grown counts the bytes that values have added.
	grown int
	// These are compared with those of other documents.
	definitions []definition
	fates       fates
}

func (o *outcome) add(other outcome) {
	o.edits, o.changes, o.images = append(o.edits, other.edits...), append(o.changes, other.changes...), append(o.images, other.images...)
	o.diagnostics, o.definitions = append(o.diagnostics, other.diagnostics...), append(o.definitions, other.definitions...)
	o.fates = o.fates.with(other.fates)
	o.objects, o.grown, o.holdsSecret = o.objects+other.objects, o.grown+other.grown, o.holdsSecret || other.holdsSecret
}

// divide cuts a file that is to be read into parts.
func (f *file) divide() {
	whole := yamledit.Source{Text: f.text, Line: 1}
	if f.isText {
		f.parts = []*part{{file: f, text: whole}}
		return
	}
	var last *part
	for source := range whole.Documents() {
		isLate := f.role == layout.Kustomization || mayBeKustomization(source.Text)
		if last == nil || last.isLate != isLate || len(last.text.Text)+len(source.Text) > partBytes {
			last = &part{file: f, text: source, isLate: isLate}
			f.parts = append(f.parts, last)
		}
		last.text.Text = f.text[last.text.Offset : source.Offset+len(source.Text)]
	}
}

func mayBeKustomization(text string) bool {
	return strings.Contains(text, kube.KustomizeGroup+"/") || strings.Contains(text, imagescan.TransformerKind) ||
		strings.Contains(text, kube.FluxKustomizationGroup+"/v") && strings.Contains(text, "images")
}

func (p *part) documents() iter.Seq[yamledit.Source] {
	// A part that is larger than partBytes is one document.
	if p.file.isText || len(p.text.Text) > partBytes {
		return slices.Values([]yamledit.Source{p.text})
	}
	return p.text.Documents()
}

// transform transforms the part's documents. It stops once values have added more than room, or ctx is done.
func (p *part) transform(ctx context.Context, r *run, room int) {
	for source := range p.documents() {
		if ctx.Err() != nil {
			return
		}
		done := r.transform(p.file, source)
		p.add(done)
		if done.grown > 0 {
			p.lastGrown = source.Line
		}
		if p.grown > room {
			return
		}
	}
	if hooks.Of(&r.options).OmitRepeats {
		p.images = withoutRepeatedImages(p.images)
	}
	// The lists stay until the run ends, so their spare room should not.
	p.edits, p.images = slices.Clone(p.edits), slices.Clone(p.images)
}

// withoutRepeatedImages keeps the first of the whole, mirrored container images that differ only in their object.
func withoutRepeatedImages(images []Image) []Image {
	seen := map[Image]bool{}
	return slices.DeleteFunc(images, func(image Image) bool {
		image.Place = Place{Field: image.Field}
		isRepeat := seen[image]
		seen[image] = image.Mirror != "" && image.Kind == "" && !image.Partial
		return isRepeat
	})
}

// documentsWith yields the YAML documents that hold a word, and their files.
func documentsWith(files []*file, word string) iter.Seq2[*file, yamledit.Source] {
	return func(yield func(*file, yamledit.Source) bool) {
		for _, f := range files {
			for _, p := range f.parts {
				if f.isText || !strings.Contains(p.text.Text, word) {
					continue
				}
				for source := range p.documents() {
					if strings.Contains(source.Text, word) && !yield(f, source) {
						return
					}
				}
			}
		}
	}
}
