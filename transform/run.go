package transform

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// run is one call of a Transformer. Its documents are transformed in parallel,
// each in a scope of its own, and only read what is here.
type run struct {
	*Transformer
	scansImages bool

	files   map[string]*file
	layout  *layout.Layout
	crds    *crdIndex
	folders func() map[string]bool
	// fates is filled between the two rounds of documents, from what the first has left in pending.
	fates   map[string]fate
	pending fateLog
}

func (r *run) execute(inputs []File) *Result {
	if faults := r.checkSizes(inputs); faults != nil {
		return &Result{Diagnostics: faults}
	}
	files := r.load(inputs)

	// A kustomization depends on what became of the files that it names.
	var first, second []*scope
	for _, f := range files {
		for _, s := range f.scopes {
			if f.role == layout.Kustomization || !f.isText && mayBeKustomization(s.source.Text) {
				second = append(second, s)
			} else {
				first = append(first, s)
			}
		}
	}
	if faults := r.transformAll(first); faults != nil {
		return &Result{Diagnostics: faults}
	}
	r.fates, r.pending.fates = r.pending.fates, nil
	if faults := r.transformAll(second); faults != nil {
		return &Result{Diagnostics: faults}
	}
	return r.collect(files)
}

func mayBeKustomization(text string) bool {
	return strings.Contains(text, kube.KustomizeGroup+"/") ||
		strings.Contains(text, kube.FluxKustomizationGroup+"/v") && strings.Contains(text, "images")
}

// transformAll returns faults only if it gives up, since documents that each
// keep to their limit can exhaust memory together.
func (r *run) transformAll(scopes []*scope) []Diagnostic {
	limit := max(r.options.Limits.FileBytes, r.options.Limits.OutputBytes, Limits{}.WithDefaults().FileBytes)
	var workers sync.WaitGroup
	var taken, grown atomic.Int64
	for range min(len(scopes), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for grown.Load() <= int64(limit) {
				i := int(taken.Add(1)) - 1
				if i >= len(scopes) {
					return
				}
				scopes[i].transform()
				grown.Add(int64(scopes[i].grown))
			}
		})
	}
	workers.Wait()
	total := 0
	for _, s := range scopes {
		if total += s.grown; total > limit {
			place := Place{File: s.file.Name, Line: s.source.Line, Column: 1}
			faults := s.withSourceLines(append(s.diagnostics, limitFault(place, "the documents grow too large together", "fileBytes", limit)))
			s.file.detach(nil, nil, faults)
			return faults
		}
	}
	return nil
}

func (r *run) checkSizes(inputs []File) []Diagnostic {
	total := 0
	for i, input := range inputs {
		total += len(input.Data)
		if faults := r.options.Limits.Check(input.Name, len(input.Data), i+1, total); faults != nil {
			return faults
		}
	}
	return nil
}

func (r *run) load(inputs []File) []*file {
	files, texts := make([]*file, len(inputs)), make(map[string]string, len(inputs))
	r.files = make(map[string]*file, len(inputs))
	for i, input := range inputs {
		files[i] = &file{File: input, text: yamledit.View(input.Data)}
		r.files[input.Name], texts[input.Name] = files[i], files[i].text
	}
	r.layout = layout.Read(texts, r.options.Limits.document())
	for _, f := range files {
		f.role = r.layout.Role(f.Name)
		for _, source := range f.sources(r.options.Limits) {
			f.scopes = append(f.scopes, &scope{run: r, file: f, source: source})
		}
	}
	r.crds = newCRDIndex(files)
	r.folders = sync.OnceValue(func() map[string]bool { return foldersOf(files) })
	return files
}

func (r *run) collect(files []*file) *Result {
	changes, images := 0, 0
	for _, f := range files {
		for _, s := range f.scopes {
			changes, images = changes+len(s.changes), images+len(s.images)
		}
	}
	result := &Result{Changes: slices.Grow([]Change(nil), changes), Images: slices.Grow([]Image(nil), images)}
	conflicts, collisions := r.newConflictCheck(files), newCollisionCheck()
	for _, f := range files {
		var diagnostics []Diagnostic
		if f.Handling != Copy {
			for _, s := range f.scopes {
				found := s.withSourceLines(slices.Concat(s.diagnostics, conflicts.check(s), collisions.check(s)))
				f.detach(s.changes, s.images, found)
				result.Changes = append(result.Changes, s.changes...)
				result.Images = append(result.Images, s.images...)
				diagnostics = append(diagnostics, found...)
				s.changes, s.images = nil, nil
			}
		}
		result.Diagnostics = append(result.Diagnostics, withoutRepeats(diagnostics)...)
	}
	if result.Err() == nil {
		result.Files = make([]Output, len(files))
		for i, f := range files {
			result.Files[i] = f.output()
			// The Secret that a value came from may be among the input.
			result.Files[i].Secret = result.Files[i].Secret || r.secretValues.In(f.text)
		}
	}
	return result
}
