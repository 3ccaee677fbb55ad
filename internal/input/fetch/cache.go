package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/flux-transform/flux-transform/internal/output/registry/network"
)

// cacheVersion is the folder of this format. A new format takes a new folder.
const cacheVersion = "v1"

// cache is a folder that runs share: all is made in tmp and renamed into place, and then never changes.
//
//	entries/KEY/content   a folder or a file
//	entries/KEY/seal      the hash of the content, which shows if some of it was deleted or changed
//	pins/KEY              the entry that a pinned request gave
//
// Keys are hashes, and no URL is stored.
type cache struct {
	dir     string
	sweep   sync.Once
	entries once[string]
}

// check says why the content at a path will not do.
type check func(path string) error

func defaultCacheDir(o network.Options) string {
	switch runtime.GOOS {
	case "windows":
		return o.Below("LocalAppData", "flux-transform")
	case "darwin":
		return o.Below("HOME", "Library/Caches/flux-transform")
	}
	return cmp.Or(o.Below("XDG_CACHE_HOME", "flux-transform"), o.Below("HOME", ".cache/flux-transform"))
}

func newCache(dir string) *cache {
	if dir == "" {
		return &cache{}
	}
	absolute, _ := filepath.Abs(dir) // Git runs in other folders.
	return &cache{dir: filepath.Join(cmp.Or(absolute, dir), cacheVersion)}
}

func key(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))[:40]
}

// scratch returns a new folder on the cache's file system, and a function that removes it.
func (c *cache) scratch() (dir string, remove func(), err error) {
	if c.dir == "" {
		return "", nil, network.Errorf(network.Local, "the environment names no folder for a cache")
	}
	for _, folder := range []string{"tmp", "entries", "pins"} {
		if err := os.MkdirAll(filepath.Join(c.dir, folder), 0o700); err != nil {
			return "", nil, err
		}
	}
	c.sweep.Do(c.removeLeftovers)
	dir, err = os.MkdirTemp(filepath.Join(c.dir, "tmp"), "")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// removeLeftovers removes what runs left that were killed.
func (c *cache) removeLeftovers() {
	leftovers, _ := os.ReadDir(filepath.Join(c.dir, "tmp"))
	for _, leftover := range leftovers {
		if info, err := leftover.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(c.dir, "tmp", leftover.Name()))
		}
	}
}

// entry returns the path of the content with that key. If the cache lacks it, fill makes it at the path that it is given.
func (c *cache) entry(ctx context.Context, key string, check check, fill func(path string) error) (string, error) {
	return c.entries.do(ctx, key, func() (string, error) {
		if c.has(key) {
			return c.content(key), check(c.content(key))
		}
		return c.store(check, func(path string) (string, error) { return key, fill(path) })
	})
}

// store adds an entry whose key is known only once it is filled.
func (c *cache) store(check check, fill func(path string) (key string, err error)) (string, error) {
	scratch, remove, err := c.scratch()
	if err != nil {
		return "", err
	}
	defer remove()
	made := filepath.Join(scratch, "new")
	if err := os.Mkdir(made, 0o700); err != nil {
		return "", err
	}
	key, err := fill(filepath.Join(made, "content"))
	if err != nil {
		return "", err
	}
	if err := check(filepath.Join(made, "content")); err != nil {
		return "", err
	}
	if err := seal(made); err != nil {
		return "", err
	}
	final := filepath.Dir(c.content(key))
	if os.Rename(made, final) == nil || c.has(key) { // Another run may have been quicker.
		return c.content(key), nil
	}
	return c.content(key), c.repair(key, made, filepath.Join(scratch, "damaged"))
}

// repair replaces an entry that is damaged. The lock keeps a run from taking away what another has just put there.
func (c *cache) repair(key, made, trash string) error {
	lock := flock.New(filepath.Join(c.dir, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	final := filepath.Dir(c.content(key))
	if _, err := os.Lstat(final); err == nil && !c.has(key) {
		_ = os.Rename(final, trash)
	}
	if err := os.Rename(made, final); err != nil && !c.has(key) {
		return err
	}
	return nil
}

func (c *cache) content(key string) string { return filepath.Join(c.dir, "entries", key, "content") }

func (c *cache) has(key string) bool { return c.dir != "" && isSealed(filepath.Dir(c.content(key))) }

// pin is a file in pins. It holds no path, so that the cache can be moved.
type pin struct {
	Entry    string `json:"entry"`
	IsDir    bool   `json:"isDir"`
	Revision string `json:"revision"`
	Version  string `json:"version"`
	Digest   string `json:"digest"`
}

func (c *cache) pin(key string, a Artifact) error {
	scratch, remove, err := c.scratch()
	if err != nil {
		return err
	}
	defer remove()
	data, err := json.Marshal(pin{filepath.Base(filepath.Dir(a.path())), a.Dir != "", a.Revision, a.Version, a.Digest})
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(scratch, "pin"), data, 0o600); err != nil {
		return err
	}
	return os.Rename(filepath.Join(scratch, "pin"), filepath.Join(c.dir, "pins", key))
}

func (c *cache) pinned(key string) (Artifact, bool) {
	var p pin
	data, err := os.ReadFile(filepath.Join(c.dir, "pins", key))
	if err != nil || json.Unmarshal(data, &p) != nil || !filepath.IsLocal(p.Entry) || !c.has(p.Entry) {
		return Artifact{}, false
	}
	a := Artifact{File: c.content(p.Entry), Revision: p.Revision, Version: p.Version, Digest: p.Digest, Pinned: true}
	if p.IsDir {
		a.Dir, a.File = a.File, ""
	}
	return a, true
}
