package fetch

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/memo"
)

// contentCache fills each entry of the cache once in a run, and checks its content. It stores no URL.
type contentCache struct {
	*cache.Cache
	entries memo.Map[string, string]
}

// check returns an error if the content at a path may not be used.
type check func(path string) error

// entry returns the path of the content with that key. If the cache lacks it, fill makes it at the path that it is given.
func (c *contentCache) entry(ctx context.Context, key string, check check, fill func(path string) error) (string, error) {
	return c.entries.Try(ctx, key, func() (string, error) {
		if c.Has(key) {
			return c.Path(key), check(c.Path(key))
		}
		return c.store(check, func(path string) (string, error) { return key, fill(path) })
	})
}

// store adds an entry whose key is known only once it is filled.
func (c *contentCache) store(check check, fill func(path string) (key string, err error)) (string, error) {
	return c.Store(func(path string) (string, error) {
		key, err := fill(path)
		if err != nil {
			return "", err
		}
		return key, check(path)
	})
}

// pin is the stored record of what a pinned request returned. It holds no path, so that the cache can be moved.
type pin struct {
	Entry    string `json:"entry"`
	IsDir    bool   `json:"isDir"`
	Revision string `json:"revision"`
	Version  string `json:"version"`
	Digest   string `json:"digest"`
}

func (c *contentCache) pin(key string, a Artifact) error {
	data, err := json.Marshal(pin{filepath.Base(filepath.Dir(a.path())), a.Dir != "", a.Revision, a.Version, a.Digest})
	if err != nil {
		return err
	}
	return c.Pin(key, data)
}

func (c *contentCache) pinned(key string) (Artifact, bool) {
	var p pin
	if json.Unmarshal(c.Pinned(key), &p) != nil || !filepath.IsLocal(p.Entry) || !c.Has(p.Entry) {
		return Artifact{}, false
	}
	a := Artifact{File: c.Path(p.Entry), Revision: p.Revision, Version: p.Version, Digest: p.Digest, Pinned: true}
	if p.IsDir {
		a.Dir, a.File = a.File, ""
	}
	return a, true
}
