package transform

import (
	"regexp"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// crdIndex decodes a CRD of the input only once an object of its kind needs a
// type. CRDs are most of the bytes of a typical install bundle.
type crdIndex struct {
	byKind func() map[string][]func() *schema.Catalog
}

var kindValue = regexp.MustCompile(`kind["']?\s*:\s*["']?(\w+)`)

func newCRDIndex(files []*file) *crdIndex {
	return &crdIndex{byKind: sync.OnceValue(func() map[string][]func() *schema.Catalog {
		index := map[string][]func() *schema.Catalog{}
		for _, f := range files {
			for _, p := range f.parts {
				if f.isText || !strings.Contains(p.text.Text, kube.CRDKind) {
					continue
				}
				for source := range p.documents() {
					addToIndex(index, source.Text)
				}
			}
		}
		delete(index, kube.CRDKind)
		return index
	})}
}

func addToIndex(index map[string][]func() *schema.Catalog, document string) {
	if !strings.Contains(document, kube.CRDKind) {
		return
	}
	load := sync.OnceValue(func() *schema.Catalog { return catalogOf(document) })
	for _, match := range kindValue.FindAllStringSubmatch(document, -1) {
		index[match[1]] = append(index[match[1]], load)
	}
}

// catalogOf returns nil for a document that only mentions CRDs, or is broken:
// its own scope reports that.
func catalogOf(text string) *schema.Catalog {
	var catalog schema.Catalog
	if err := catalog.AddCRDs([]byte(text)); err != nil {
		return nil
	}
	return &catalog
}

func (r *run) schemaOf(t kube.Type) *schema.Type {
	if t == (kube.Type{}) {
		return nil
	}
	// A CRD in the input is about to replace the cluster's.
	catalogs := []*schema.Catalog{r.options.Live.Schemas(t)}
	for _, load := range r.crds.byKind()[t.Kind] {
		catalogs = append(catalogs, load())
	}
	return schema.Lookup(t.APIVersion, t.Kind, append(catalogs, r.options.Schemas)...)
}
