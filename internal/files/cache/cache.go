// Package cache is a folder that runs share: all is made in tmp and renamed into place, and then never changes.
//
//	entries/KEY/content   a folder or a file
//	entries/KEY/seal      the hash of the content, which shows if some of it was deleted or changed
//
// The time of entries/KEY is that of its last use. Keys are hashes. Only the folder's owner may read it.
package cache

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// version is the folder of this format. A new format takes a new folder.
const version = "v1"

// Cache is safe for concurrent use, also by several processes.
type Cache struct {
	// dir is empty if the environment names no folder.
	dir   string
	sweep sync.Once
}

// New returns the cache in a folder, or for "" in the user's cache folder. It does not touch the disk.
func New(dir string, environ []string) *Cache {
	dir = cmp.Or(dir, defaultDir(network.Options{Environ: environ}))
	if dir == "" {
		return &Cache{}
	}
	absolute, _ := filepath.Abs(dir) // Git runs in other folders.
	return &Cache{dir: filepath.Join(cmp.Or(absolute, dir), version)}
}

func defaultDir(o network.Options) string {
	switch runtime.GOOS {
	case "windows":
		return o.Below("LocalAppData", "flux-transform")
	case "darwin":
		return o.Below("HOME", "Library/Caches/flux-transform")
	}
	return cmp.Or(o.Below("XDG_CACHE_HOME", "flux-transform"), o.Below("HOME", ".cache/flux-transform"))
}

// Key returns the key for all that an entry depends on.
func Key(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))[:40]
}

// Scratch returns a new folder on the cache's file system, and a function that removes it.
func (c *Cache) Scratch() (dir string, remove func(), err error) {
	if c.dir == "" {
		return "", nil, network.Errorf(network.Local, "the environment names no folder for a cache")
	}
	for _, folder := range []string{"tmp", "entries"} {
		if err := os.MkdirAll(filepath.Join(c.dir, folder), 0o700); err != nil {
			return "", nil, err
		}
	}
	c.sweep.Do(c.removeLeftovers)
	dir, err = os.MkdirTemp(filepath.Join(c.dir, "tmp"), "")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// removeLeftovers removes what runs left that were killed.
func (c *Cache) removeLeftovers() {
	leftovers, _ := os.ReadDir(filepath.Join(c.dir, "tmp"))
	for _, leftover := range leftovers {
		if path := filepath.Join(c.dir, "tmp", leftover.Name()); isOlder(path, 24*time.Hour) {
			_ = os.RemoveAll(path)
		}
	}
}

// Store adds an entry, and returns the path of its content, which fill makes at the path that it is given.
// An empty key stands for one that is made from the content.
func (c *Cache) Store(key string, fill func(path string) error) (string, error) {
	scratch, remove, err := c.Scratch()
	if err != nil {
		return "", err
	}
	defer remove()
	made := filepath.Join(scratch, "new")
	if err := os.Mkdir(made, 0o700); err != nil {
		return "", err
	}
	if err := fill(filepath.Join(made, "content")); err != nil {
		return "", err
	}
	sum, err := seal(made)
	if err != nil {
		return "", err
	}
	key = cmp.Or(key, Key(sum))
	if os.Rename(made, filepath.Dir(c.Path(key))) == nil || c.Has(key) { // Another run may have been quicker.
		return c.Path(key), nil
	}
	return c.Path(key), c.repair(key, made, filepath.Join(scratch, "damaged"))
}

// repair replaces an entry that is damaged. The lock keeps a run from taking away what another has just put there.
func (c *Cache) repair(key, made, trash string) error {
	lock := c.lock()
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	final := filepath.Dir(c.Path(key))
	if _, err := os.Lstat(final); err == nil && !isSealed(final) {
		_ = os.Rename(final, trash)
	}
	if err := os.Rename(made, final); err != nil && !isSealed(final) {
		return err
	}
	return nil
}

// lock returns the lock that a run holds to take an entry away.
func (c *Cache) lock() *flock.Flock { return flock.New(filepath.Join(c.dir, "lock")) }

// Path returns where the content of an entry lies.
func (c *Cache) Path(key string) string { return filepath.Join(c.dir, "entries", key, "content") }

// Has reports whether an entry is there, and whole. That counts as a use, so the entry will not expire while the caller reads it.
func (c *Cache) Has(key string) bool {
	if c.dir == "" {
		return false
	}
	entry := filepath.Dir(c.Path(key))
	c.noteUse(entry)
	return isSealed(entry)
}

// Get returns the content of an entry that is one file.
func (c *Cache) Get(key string) (data []byte, found bool) {
	if !c.Has(key) {
		return nil, false
	}
	data, err := os.ReadFile(c.Path(key))
	return data, err == nil
}

// Put adds an entry that is one file.
func (c *Cache) Put(key string, data []byte) error {
	_, err := c.Store(key, func(path string) error { return os.WriteFile(path, data, 0o600) })
	return err
}

const (
	// lifetime is how long an entry stays after its last use.
	lifetime = 30 * 24 * time.Hour
	// precision is how old the time of an entry may be before a use sets it. It spares most uses the lock and a write.
	precision = time.Hour
)

func isOlder(path string, age time.Duration) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) > age
}

// noteUse sets the time of an entry. With the lock, another run either sees the new time or has removed the entry already.
// Errors are ignored, since nothing expires in a cache that cannot be written.
func (c *Cache) noteUse(entry string) {
	if !isOlder(entry, precision) {
		return
	}
	lock := c.lock()
	_ = lock.RLock()
	_ = os.Chtimes(entry, time.Time{}, time.Now())
	_ = lock.Unlock()
}

// Expire removes the entries that no run has used for 30 days. What it cannot remove is left for the next run.
func (c *Cache) Expire() {
	if c.dir == "" {
		return
	}
	entries, _ := os.ReadDir(filepath.Join(c.dir, "entries"))
	for _, entry := range entries {
		if path := filepath.Join(c.dir, "entries", entry.Name()); isOlder(path, lifetime) {
			c.removeIfExpired(path)
		}
	}
}

// removeIfExpired moves an entry away before it deletes it, so that no run finds a part of it.
func (c *Cache) removeIfExpired(entry string) {
	trash, remove, err := c.Scratch()
	if err != nil {
		return
	}
	defer remove()
	lock := c.lock()
	if isLocked, _ := lock.TryLock(); isLocked && isOlder(entry, lifetime) {
		_ = os.Rename(entry, filepath.Join(trash, "expired"))
	}
	_ = lock.Unlock()
}
