package chart

import (
	"cmp"
	"context"
	"maps"
	"path"
	"strings"
	"sync"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/flux-transform/flux-transform/transform/schema"
)

// remoteSchemas has the documents that a chart's schemas refer to by URL. Each is fetched once, for all its releases.
type remoteSchemas struct {
	// fetch may be nil.
	fetch func(ctx context.Context, url string) ([]byte, error)

	mutex     sync.Mutex
	documents map[string][]byte
	errors    map[string]error
}

func (s *remoteSchemas) get(ctx context.Context, url string) ([]byte, error) {
	if s.fetch == nil {
		return nil, ErrNotFetched
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, isKnown := s.errors[url]; !isKnown {
		s.documents[url], s.errors[url] = s.fetch(ctx, url)
	}
	return s.documents[url], s.errors[url]
}

// fetched returns the documents that have been asked for so far. One that could not be fetched is empty.
func (s *remoteSchemas) fetched() map[string][]byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.documents)
}

// ValuesType returns the type of the chart's values, or nil. Render warns of a schema that cannot be read whole.
func (c *Chart) ValuesType(ctx context.Context) *schema.Type {
	c.typeOnce.Do(func() { c.valuesType = c.readType(ctx, c.remote) })
	return c.valuesType
}

func (c *Chart) readType(ctx context.Context, remote *remoteSchemas) (whole *schema.Type) {
	if text := c.files["values.schema.json"]; len(text) > 0 {
		whole, _ = schema.ForValues(text, func(url string) ([]byte, error) {
			if data, found := c.files[path.Clean(strings.TrimPrefix(url, "file:///"))]; found {
				return data, nil
			}
			return remote.get(ctx, url)
		})
	}
	for _, subchart := range c.subcharts {
		var names []string // It has one for each alias.
		for _, d := range c.dependencies {
			if d.Name == subchart.Name && chartutil.IsCompatibleRange(d.Version, subchart.Version) {
				names = append(names, cmp.Or(d.alias, d.Name))
			}
		}
		if names == nil {
			names = []string{subchart.Name}
		}
		inner := subchart.readType(ctx, remote)
		for _, name := range names {
			whole = schema.WithSubchart(whole, name, inner)
		}
	}
	return whole
}
