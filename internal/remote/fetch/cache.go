package fetch

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/memo"
)

// shelf is the cache as a fetch uses it. It stores no URL.
type shelf struct {
	*cache.Cache
	entries memo.Map[string, string]
}

// check says why the content at a path will not do.
type check func(path string) error

// entry returns the path of the content with that key. If the cache lacks it, fill makes it at the path that it is given.
func (s *shelf) entry(ctx context.Context, key string, check check, fill func(path string) error) (string, error) {
	return s.entries.Try(ctx, key, func() (string, error) {
		if s.Has(key) {
			return s.Path(key), check(s.Path(key))
		}
		return s.store(check, func(path string) (string, error) { return key, fill(path) })
	})
}

// store adds an entry whose key is known only once it is filled.
func (s *shelf) store(check check, fill func(path string) (key string, err error)) (string, error) {
	return s.Store(func(path string) (string, error) {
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

func (s *shelf) pin(key string, a Artifact) error {
	data, err := json.Marshal(pin{filepath.Base(filepath.Dir(a.path())), a.Dir != "", a.Revision, a.Version, a.Digest})
	if err != nil {
		return err
	}
	return s.Pin(key, data)
}

func (s *shelf) pinned(key string) (Artifact, bool) {
	var p pin
	if json.Unmarshal(s.Pinned(key), &p) != nil || !filepath.IsLocal(p.Entry) || !s.Has(p.Entry) {
		return Artifact{}, false
	}
	a := Artifact{File: s.Path(p.Entry), Revision: p.Revision, Version: p.Version, Digest: p.Digest, Pinned: true}
	if p.IsDir {
		a.Dir, a.File = a.File, ""
	}
	return a, true
}
