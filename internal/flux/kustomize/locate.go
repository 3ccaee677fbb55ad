package kustomize

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// WholeNode is the offset that stands for a node as a whole.
const WholeNode = -1

// Locate returns where a node of a built object was written. An offset other
// than WholeNode is a byte of a scalar's value.
func (b *Built) Locate(n *yamledit.Node, offset int) transform.Place {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	o, ok := b.origins[n]
	if !ok && n.Kind == yamledit.Scalar {
		if best := b.likeliest(n); len(best) > 0 {
			o, ok = best[len(best)-1], true
		}
	}
	switch {
	case ok && offset != WholeNode:
		return o.input.place(o.node.PositionAt(offset))
	case ok:
		return o.input.place(o.node.Position())
	}
	// A generator's entry, or a string that kustomize has put together.
	if start := strings.Index(n.Value[max(0, offset):], "${"); start >= 0 {
		token, _ := placeholder.At(n.Value, max(0, offset)+start, len(n.Value)) // It cannot be deeper than it is long.
		if place, ok := b.search(n.Key().Text()+"=", token.Text); ok {
			return place
		}
	}
	return b.locateObject(n.Root())
}

// IsWritten reports whether a source has the scalar as it is, so that kustomize has not made it.
func (b *Built) IsWritten(n *yamledit.Node) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return len(b.candidates(n.Value)) > 0
}

// Search returns where text stands in a source, on a line with hint if there is one.
func (b *Built) Search(hint, text string) (transform.Place, bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.search(hint, text)
}

func (b *Built) search(hint, text string) (place transform.Place, found bool) {
	for _, s := range slices.Backward(b.inputs) {
		at := yamledit.Position{Line: 1, Column: 1}
		for line := range strings.Lines(s.text) {
			if before, _, ok := strings.Cut(line, text); ok && !strings.HasPrefix(strings.TrimSpace(line), "#") {
				if strings.Contains(before, hint) {
					return s.place(at.Advance(before)), true
				}
				if !found {
					place, found = s.place(at.Advance(before)), true
				}
			}
			at.Line++
		}
	}
	return place, found
}

// locateObject finds the first document of an object's kind and name, which is its base and not a patch.
func (b *Built) locateObject(object *yamledit.Node) transform.Place {
	place, longest, builtName := transform.Place{}, 0, object.Get("metadata", "name").Text()
	for _, o := range b.candidates(object.Get("kind").Text()) {
		written := o.node.Parent()
		if name := written.Get("metadata", "name").Text(); len(name) > longest && strings.Contains(builtName, name) {
			place, longest = o.input.place(written.Position()), len(name)
		}
	}
	if longest == 0 {
		return b.fallback()
	}
	return place
}

// SourceLine returns the line of a source at a place, unless it may hold a Secret's literal.
func (b *Built) SourceLine(place transform.Place) string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, s := range b.inputs {
		if s.name != place.File {
			continue
		}
		if s.lines == nil {
			s.lines = slices.Collect(secret.Values{}.Lines(yamledit.Source{Text: s.text, Line: 1}.Documents()))
		}
		if 1 <= place.Line && place.Line <= len(s.lines) {
			return s.lines[place.Line-1]
		}
	}
	return ""
}

// trace finds the source of each scalar that holds a placeholder.
func (b *Built) trace(buildMarked func(marks) []*yamledit.Node, faults *fault.List) {
	m := marks{}
	var doubtful []*yamledit.Node
	var byValue memo.Map[string, []origin]
	for _, object := range b.Objects {
		for n := range object.Scalars() {
			if !strings.Contains(n.Value, "${") {
				continue
			}
			candidates := byValue.Get(n.Value, func() []origin {
				all := b.candidates(n.Value)
				if len(all) > 1 && slices.ContainsFunc(all, all[0].isSpelledOtherwise) {
					m.add(all)
				}
				return all
			})
			switch {
			case len(candidates) == 1:
				b.origins[n] = candidates[0]
			case len(candidates) > 1:
				doubtful = append(doubtful, n)
			}
		}
	}
	if len(m) > 0 {
		if marked := buildMarked(m); len(marked) == len(b.Objects) {
			for i, object := range b.Objects {
				m.read(object, marked[i], b.origins)
			}
		}
	}
	for _, n := range doubtful {
		if _, known := b.origins[n]; !known {
			b.guess(n, faults)
		}
	}
}

// guess takes the likeliest source, and warns if an equally likely one is spelled otherwise.
func (b *Built) guess(n *yamledit.Node, faults *fault.List) {
	best := b.likeliest(n)
	chosen := best[len(best)-1]
	b.origins[n] = chosen
	// A name is a string however it is spelled.
	if i := slices.IndexFunc(best, chosen.isSpelledOtherwise); i >= 0 && n.Key().Text() != "name" && n.Key().Text() != "namespace" {
		faults.Warn(chosen.input.place(chosen.node.Position()), rules.Kustomize,
			"the quotes of this placeholder are used, though the value may come from "+best[i].input.place(best[i].node.Position()).Position(),
			"spell both alike")
	}
}

func (o origin) isSpelledOtherwise(other origin) bool {
	return o.node.Tag() != other.node.Tag() || o.node.Style != other.node.Style
}

func (b *Built) candidates(value string) []origin {
	var all []origin
	for _, s := range b.inputs {
		all = append(all, s.find(value)...)
	}
	return all
}
