package fetch

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/files/cache"
)

// entry returns the path of the content with that key. If the cache lacks it, fill makes it, once in a run, at the path that it is given.
func (f *Fetcher) entry(ctx context.Context, key string, fill func(path string) error) (string, error) {
	return f.entries.Try(ctx, key, func() (string, error) {
		if f.cache.Has(key) {
			return f.cache.Path(key), nil
		}
		return f.cache.Store(key, fill)
	})
}

// pin records what a pinned request has returned. The key of the content stands in for its path, so that the cache can be moved.
func (f *Fetcher) pin(r request, a Artifact) error {
	a.Path = filepath.Base(filepath.Dir(a.Path))
	data, _ := json.Marshal(a) // It has no field that could fail.
	return f.cache.Put(cache.Key(r.spec), data)
}

// pinned returns what pin has recorded, if the cache still has the content.
func (f *Fetcher) pinned(r request) (a Artifact, found bool) {
	data, _ := f.cache.Get(cache.Key(r.spec))
	found = json.Unmarshal(data, &a) == nil && filepath.IsLocal(a.Path) && f.cache.Has(a.Path)
	a.Path = f.cache.Path(a.Path)
	return a, found
}
