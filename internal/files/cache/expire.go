package cache

import (
	"os"
	"path/filepath"
	"time"
)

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
