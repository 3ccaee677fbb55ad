package cache

import (
	"os"
	"path/filepath"
)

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
	_, err := c.Store(func(path string) (string, error) { return key, os.WriteFile(path, data, 0o600) })
	return err
}

// Pin writes a note that, unlike an entry, may be replaced, and has no seal.
func (c *Cache) Pin(key string, data []byte) error {
	scratch, remove, err := c.Scratch()
	if err != nil {
		return err
	}
	defer remove()
	if err := os.WriteFile(filepath.Join(scratch, "pin"), data, 0o600); err != nil {
		return err
	}
	return os.Rename(filepath.Join(scratch, "pin"), filepath.Join(c.dir, "pins", key))
}

// Pinned returns what Pin has written, or nil.
func (c *Cache) Pinned(key string) []byte {
	if c.dir == "" {
		return nil
	}
	data, _ := os.ReadFile(filepath.Join(c.dir, "pins", key)) // What cannot be read is not there.
	return data
}
