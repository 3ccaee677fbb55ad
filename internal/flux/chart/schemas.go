package chart

import (
	"cmp"
	"path"
	"slices"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// Schema is the values.schema.json of a chart or a subchart.
type Schema struct {
	// Key leads to the values that it describes. It is empty for the chart itself.
	Key  []string
	JSON []byte

	files map[string][]byte
}

// File returns a file that a local $ref names, by its path from the folder of the schema.
func (s Schema) File(name string) (data []byte, found bool) {
	data, found = s.files[path.Clean(name)]
	return data, found
}

// Schemas returns the schemas of the chart and of its subcharts, outer ones first. A subchart has one for each alias.
func (c *Chart) Schemas() []Schema { return c.schemas(nil) }

func (c *Chart) schemas(key []string) (found []Schema) {
	if text := c.files["values.schema.json"]; len(text) > 0 {
		found = append(found, Schema{key, text, c.files})
	}
	for _, subchart := range c.subcharts {
		var names []string
		for _, d := range c.dependencies {
			if d.Name == subchart.Name && chartutil.IsCompatibleRange(d.Version, subchart.Version) {
				names = append(names, cmp.Or(d.alias, d.Name))
			}
		}
		if names == nil {
			names = []string{subchart.Name}
		}
		for _, name := range names {
			found = append(found, subchart.schemas(append(slices.Clip(key), name))...)
		}
	}
	return found
}
