package transform

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// run is one call of a Transformer. Its parts are transformed in parallel, and only read what is here.
type run struct {
	*Transformer
	checksConflicts bool

	files    map[string]*file
	layout   *layout.Layout
	schemaOf schemaLookup
	values   *valuesIndex
	// mirroring is nil if images are neither mirrored nor listed.
	mirroring *mirroring
	speller   speller
}

func (r *run) execute(ctx context.Context, inputs []File) *Result {
	if faults := r.checkSizes(inputs); faults != nil {
		return &Result{Diagnostics: faults}
	}
	files := r.load(inputs)
	if name := r.layout.TooLarge(); name != "" {
		return &Result{Diagnostics: []Diagnostic{limitFault(Place{File: name}, "the kustomizations make too many copies of their objects", "nodes", r.options.Limits.Nodes)}}
	}

	var early, late []*part
	for _, f := range files {
		for _, p := range f.parts {
			if p.isLate {
				late = append(late, p)
			} else {
				early = append(early, p)
			}
		}
	}
	if faults := r.transformAll(ctx, early); faults != nil {
		return &Result{Diagnostics: faults}
	}
	if r.mirroring != nil {
		for _, p := range early {
			r.mirroring.earlyFates, p.fates = r.mirroring.earlyFates.with(p.fates), nil
		}
	}
	if faults := r.transformAll(ctx, late); faults != nil {
		return &Result{Diagnostics: faults}
	}
	return r.collect(files)
}

// transformAll transforms parts in parallel. It stops and returns faults if the documents grow too large together.
// Each may keep to its own limit, and still they can exhaust memory.
func (r *run) transformAll(ctx context.Context, parts []*part) []Diagnostic {
	limit := max(r.options.Limits.FileBytes, r.options.Limits.OutputBytes, Limits{}.WithDefaults().FileBytes)
	var workers sync.WaitGroup
	var taken, grown atomic.Int64
	for range min(len(parts), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for grown.Load() <= int64(limit) {
				i := int(taken.Add(1)) - 1
				if i >= len(parts) {
					return
				}
				parts[i].transform(ctx, r, limit)
				grown.Add(int64(parts[i].grown))
			}
		})
	}
	workers.Wait()
	total := 0
	for _, p := range parts {
		total += p.grown
		if total > limit {
			place := Place{File: p.file.Name, Line: p.lastGrown, Column: 1}
			return r.completed(p, append(p.diagnostics, limitFault(place, "the documents grow too large together", "fileBytes", limit)))
		}
	}
	return nil
}

func (r *run) checkSizes(inputs []File) []Diagnostic {
	total := 0
	for i, input := range inputs {
		size := cmp.Or(len(input.Text), len(input.Data))
		total += size
		if faults := r.options.Limits.Check(input.Name, size, i+1, total); faults != nil {
			return faults
		}
	}
	return nil
}

func (r *run) load(inputs []File) []*file {
	files, texts := make([]*file, len(inputs)), make(map[string]string, len(inputs))
	r.files = make(map[string]*file, len(inputs))
	for i, input := range inputs {
		if input.Text == "" {
			input.Text, input.Data = string(input.Data), nil
		}
		files[i] = &file{File: input, text: yamledit.Decode(input.Text)}
		r.files[input.Name], texts[input.Name] = files[i], files[i].text
	}
	r.layout = layout.Read(texts, r.options.Limits.document())
	for _, f := range files {
		f.role = r.layout.Role(f.Name)
		if f.classify(r.options.Limits) {
			f.divide()
		}
	}
	r.checksConflicts = r.options.substitutes() && slices.ContainsFunc(files, (*file).mayDefine)
	r.schemaOf = newSchemaLookup(files, &r.options)
	r.values = newValuesIndex(files, &r.options)
	r.speller = speller{defined: r.names, suggestions: map[string]advice.Term{}}
	if r.options.Images.HasMirror() || r.options.ListImages {
		r.mirroring = &mirroring{
			options: r.options.Images, mirror: r.mirror, rules: r.imageRules, layout: r.layout,
			folders: sync.OnceValue(func() map[string]bool { return foldersOf(files) }), pullSecret: r.newPullSecret(files),
		}
	}
	return files
}

func (r *run) collect(files []*file) *Result {
	changes, images := 0, 0
	for _, f := range files {
		for _, p := range f.parts {
			changes, images = changes+len(p.changes), images+len(p.images)
		}
	}
	if r.options.OmitChanges {
		changes = 0
	}
	result := &Result{Changes: slices.Grow([]Change(nil), changes), Images: slices.Grow([]Image(nil), images)}
	conflicts, collisions := newConflictCheck(files, r.options.Variables), &imagescan.Collisions{}
	for _, f := range files {
		if f.Handling == Copy {
			continue
		}
		var diagnostics []Diagnostic
		for _, p := range f.parts {
			found := r.completed(p, slices.Concat(p.diagnostics, conflicts.check(p), collisionWarnings(collisions, p.images)))
			if r.options.OmitChanges {
				p.changes = nil
			}
			result.Changes = append(result.Changes, p.changes...)
			result.Images = append(result.Images, p.images...)
			diagnostics = append(diagnostics, found...)
			p.changes, p.images = nil, nil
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
