package transform

import (
	"regexp"
	"sync"

	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// schemaLookup returns the schema of a type, or nil for the zero type.
type schemaLookup func(kube.Type) *schema.Type

func newSchemaLookup(files []*file, options *Options) schemaLookup {
	crds := sync.OnceValue(func() map[string][]func() *schema.Catalog { return indexCRDs(files) })
	return func(t kube.Type) *schema.Type {
		if t == (kube.Type{}) {
			return nil
		}
		// A CRD in the input is about to replace the cluster's.
		catalogs := []*schema.Catalog{hooks.Of(options).Live.Schemas(t)}
		for _, load := range crds()[t.Kind] {
			catalogs = append(catalogs, load())
		}
		return schema.Lookup(t.APIVersion, t.Kind, append(catalogs, options.Schemas)...)
	}
}

var kindValue = regexp.MustCompile(`kind["']?\s*:\s*["']?(\w+)`)

// indexCRDs lists the CRDs of the input by the kinds that they mention. Each is decoded
// only once an object needs it, since CRDs are most of the bytes of an install bundle.
func indexCRDs(files []*file) map[string][]func() *schema.Catalog {
	index := map[string][]func() *schema.Catalog{}
	for _, document := range documentsWith(files, kube.CRDKind) {
		load := sync.OnceValue(func() *schema.Catalog { return catalogOf(document.Text) })
		for _, match := range kindValue.FindAllStringSubmatch(document.Text, -1) {
			index[match[1]] = append(index[match[1]], load)
		}
	}
	delete(index, kube.CRDKind)
	return index
}

// catalogOf returns nil for a document that only mentions CRDs, or is broken.
// The fault is reported when that document is transformed.
func catalogOf(text string) *schema.Catalog {
	var catalog schema.Catalog
	if err := catalog.AddCRDs([]byte(text)); err != nil {
		return nil
	}
	return &catalog
}
