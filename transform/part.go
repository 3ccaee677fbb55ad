package transform

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// partBytes is enough text that a part's own cost does not count, and little enough to keep all cores busy.
const partBytes = 16 << 10

// part is documents that follow each other in a file. One goroutine transforms
// them and keeps only what they yield, so a document that yields nothing costs nothing.
type part struct {
	file *file
	text yamledit.Source
	// isLate is set for kustomizations, which depend on what became of the files that they name.
	isLate bool

	yield
	// lastGrown is the line of the last document that values have added to.
	lastGrown int
}

// yield is what remains of the work on one or more documents.
type yield struct {
	edits       []yamledit.Edit
	changes     []Change
	images      []Image
	diagnostics []Diagnostic
	objects     int
	holdsSecret bool
	// grown counts the bytes that values have added.
	grown int
	// definitions inform other documents.
	definitions []definition
}

func (y *yield) add(other yield) {
	y.edits, y.changes, y.images = joined(y.edits, other.edits), joined(y.changes, other.changes), joined(y.images, other.images)
	y.diagnostics, y.definitions = joined(y.diagnostics, other.diagnostics), joined(y.definitions, other.definitions)
	y.objects, y.grown, y.holdsSecret = y.objects+other.objects, y.grown+other.grown, y.holdsSecret || other.holdsSecret
}

// joined spares the copy of a first list, which for a large document is the only one.
func joined[T yamledit.Edit | Change | Image | Diagnostic | definition](list, more []T) []T {
	if list == nil {
		return more
	}
	return append(list, more...)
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
	return strings.Contains(text, kube.KustomizeGroup+"/") ||
		strings.Contains(text, kube.FluxKustomizationGroup+"/v") && strings.Contains(text, "images")
}

func (p *part) documents() iter.Seq[yamledit.Source] {
	// A part that is larger than partBytes is one document.
	if p.file.isText || len(p.text.Text) > partBytes {
		return slices.Values([]yamledit.Source{p.text})
	}
	return p.text.Documents()
}

// transform stops early once values have added more than room, or ctx is done.
func (p *part) transform(ctx context.Context, r *run, room int) {
	for source := range p.documents() {
		if ctx.Err() != nil {
			return
		}
		s := scope{run: r, file: p.file, source: source}
		s.transform()
		if p.add(s.yield); s.grown > 0 {
			p.lastGrown = source.Line
		}
		if p.grown > room {
			return
		}
	}
}
