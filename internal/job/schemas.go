package job

import (
	"errors"
	"path"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

func (o *Outcome) loadSchemas() *schema.Catalog {
	var catalog schema.Catalog
	for _, source := range o.Settings.Schema {
		entries, faults := tree.Read([]string{source}, tree.Options{Limits: o.Settings.Limits, Stdin: strings.NewReader(""), Base: o.base()})
		o.Diagnostics = append(o.Diagnostics, faults...)
		found := faults.Failed()
		for _, entry := range entries {
			if entry.Handling != transform.Force && !layout.HasManifestExtension(entry.Name) {
				continue
			}
			// A folder also holds files that describe no kind, such as _definitions.json.
			switch err := addSchema(&catalog, entry); {
			case err == nil:
				found = true
			case !errors.Is(err, schema.ErrNoKind):
				found = true
				o.Diagnostics.Error(fault.In(entry.Name), rules.Schema, "cannot read the schema: "+err.Error(), "")
			}
		}
		if !found {
			o.Diagnostics.Error(fault.In(strings.TrimPrefix(source, o.base())), rules.Schema, "there is no CustomResourceDefinition and no JSON schema of a kind here",
				"name a JSON schema GROUP/KIND_VERSION.json or KIND-GROUP-VERSION.json")
		}
	}
	return &catalog
}

func addSchema(catalog *schema.Catalog, entry tree.Entry) error {
	err := catalog.AddCRDs(entry.Data)
	if errors.Is(err, schema.ErrNoKind) && strings.EqualFold(path.Ext(entry.Name), ".json") {
		return catalog.AddJSONSchema(entry.Name, entry.Data)
	}
	return err
}
