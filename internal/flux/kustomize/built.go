package kustomize

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Built is what kustomize made. It is safe for concurrent use.
type Built struct {
	// Objects are as Flux has them before it substitutes. They must not be changed.
	Objects []*yamledit.Node

	inputs   []*input
	origins  map[*yamledit.Node]origin
	fallback func() transform.Place
	// omitsImagePlaces leaves the places of images in the text of the build.
	omitsImagePlaces bool
	// mutex guards what is filled on first use: text, and the trees of the inputs.
	mutex sync.Mutex
	text  string
	// byValue has the scalars of the sources by their value, and then by each of placesOf.
	byValue memo.Map[string, map[string][]origin]
}

// Text returns the objects as YAML, each placeholder quoted and tagged as its author wrote it.
func (b *Built) Text() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.text == "" {
		b.text = b.TextWithout(nil)
	}
	return b.text
}

// TextWithout is Text, with an empty string in place of some scalars.
func (b *Built) TextWithout(blank map[*yamledit.Node]bool) string {
	formatter := yamledit.Formatter{Blank: blank, Spell: func(n *yamledit.Node) (yamledit.Style, string, bool) {
		o, ok := b.origins[n]
		if !ok {
			return 0, "", false
		}
		return o.node.Style, o.node.Tag(), true
	}}
	var text strings.Builder
	for _, object := range b.Objects {
		text.WriteString("---\n" + formatter.Format(object))
	}
	return text.String()
}

// Transform transforms a text of b. The places in its result are those of the source files.
func (b *Built) Transform(ctx context.Context, text string, options transform.Options) *transform.Result {
	result := fault.Transform(ctx, AsFiles(text), options)
	b.Relocate(text, result)
	return result
}

// Relocate turns the places of a result, which are in a text of b, into those of the source files.
func (b *Built) Relocate(text string, result *transform.Result) {
	finder := b.NewFinder(text)
	relocate := func(place *transform.Place) {
		if place.File == "" {
			return
		}
		var found transform.Place
		if n, offset := finder.Find(*place); n != nil {
			found = b.Locate(n, offset)
		} else {
			found = b.fallback()
		}
		place.File, place.Line, place.Column = found.File, found.Line, found.Column
	}
	for i := range result.Changes {
		relocate(&result.Changes[i].Place)
	}
	for i := range result.Images {
		if !b.omitsImagePlaces {
			relocate(&result.Images[i].Place)
		}
	}
	for i := range result.Diagnostics {
		d := &result.Diagnostics[i]
		relocate(&d.Place)
		if d.Source != "" {
			d.Source = b.SourceLine(d.Place)
		}
	}
}

// AsFiles returns a text of a build as the input of a transform.
func AsFiles(text string) []transform.File {
	return []transform.File{{Name: "built.yaml", Text: text, Handling: transform.Force}}
}

// asFluxReads returns a built object in JSON. Flux writes it as YAML and reads that
// again, which decides some values: a number that was merged into quotes
// becomes a string. That detour is a fifth of a build, so an object that it
// cannot change is spared it.
func asFluxReads(object *resource.Resource) ([]byte, error) {
	if !survivesRewriting(object.YNode()) {
		return object.MarshalJSON()
	}
	var value map[string]any
	if err := object.YNode().Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// survivesRewriting reports whether n is certain to keep its value when it is written as YAML and read again.
func survivesRewriting(n *yaml.Node) bool {
	if n.Kind != yaml.ScalarNode {
		return n.Kind != yaml.AliasNode && !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !survivesRewriting(child) })
	}
	switch n.Tag {
	case "!!str":
		isOneLine := !strings.Contains(n.Value, "\n")
		return n.Value != "<<" && (isOneLine || n.Style == yaml.LiteralStyle && strings.TrimLeft(n.Value, " \t\n") == n.Value)
	case "!!int", "!!bool":
		return n.Style == 0 && yamledit.Read(n.Value).Canonical == n.Value && n.Value != ""
	case "":
		return yamledit.PlainSafe(n.Value, false)
	default:
		return false
	}
}
