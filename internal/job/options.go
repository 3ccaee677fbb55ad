package job

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// LoadOptions loads the variables and the schemas.
func LoadOptions(request Request, faults *fault.List) transform.Options {
	settings, options := request.Settings, request.Settings.Options
	var unread fault.List
	options.Variables, unread = vars.Load(settings.Layers, request.Environ, options.Limits)
	*faults = slices.Concat(*faults, settings.Warnings, unread)
	// A source that turns out empty must not switch the check for undefined variables off.
	options.Always = settings.NamesVariables() || len(settings.ValuesFrom) > 0
	if unread.Failed() {
		options.Undefined = transform.UndefinedKeep // Each variable that was not read would be one more fault.
	}
	options.Schemas = &schema.Catalog{}
	for _, from := range settings.Schema {
		loadSchemas(request, from, options.Schemas, faults)
	}
	return options
}

func loadSchemas(request Request, from string, catalog *schema.Catalog, faults *fault.List) {
	var entries []tree.Entry
	var unread fault.List
	if request.Artifact != nil {
		entries = request.Artifact.read(source.Clean(from), request.Settings, &unread)
	} else {
		entries, unread = tree.Read([]string{from}, tree.Options{Limits: request.Settings.Limits, Stdin: strings.NewReader("")})
	}
	*faults = append(*faults, unread...)
	found := unread.Failed()
	for _, entry := range entries {
		if entry.Handling != transform.Force && !layout.HasManifestExtension(entry.Path) {
			continue
		}
		err := catalog.AddCRDs([]byte(entry.Text))
		if errors.Is(err, schema.ErrNoKind) && strings.EqualFold(path.Ext(entry.Path), ".json") {
			err = catalog.AddJSONSchema(entry.Path, []byte(entry.Text))
		}
		if errors.Is(err, schema.ErrNoKind) { // A folder also holds files that describe no kind, such as _definitions.json.
			continue
		}
		found = true
		if err != nil {
			faults.Error(fault.In(entry.Path), rules.Schema, "cannot read the schema: "+err.Error(), "")
		}
	}
	if !found {
		faults.Error(fault.In(from), rules.Schema, "there is no CustomResourceDefinition and no JSON schema of a kind here",
			"name a JSON schema GROUP/KIND_VERSION.json or KIND-GROUP-VERSION.json")
	}
}
