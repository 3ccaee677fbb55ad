package cache_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/testkit"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// store adds a folder with the files of a txtar archive.
func store(t *testing.T, c *cache.Cache, key, archive string) string {
	t.Helper()
	path, err := c.Store(key, func(path string) error { return os.CopyFS(path, os.DirFS(testkit.WriteTree(t, archive))) })
	check(t, err)
	return path
}

func TestADamagedEntryIsMissingUntilItIsStoredAgain(t *testing.T) {
	const archive = "-- a --\n1\n-- b/c --\n2\n"
	for name, damage := range map[string]func(dir string) error{
		"a file is gone":      func(dir string) error { return os.Remove(filepath.Join(dir, "b", "c")) },
		"a file has changed":  func(dir string) error { return os.WriteFile(filepath.Join(dir, "a"), []byte("2\n"), 0o600) },
		"a file is new":       func(dir string) error { return os.WriteFile(filepath.Join(dir, "d"), nil, 0o600) },
		"a file has moved":    func(dir string) error { return os.Rename(filepath.Join(dir, "a"), filepath.Join(dir, "aa")) },
		"the content is gone": os.RemoveAll,
		"the seal is gone":    func(dir string) error { return os.Remove(filepath.Join(dir, "..", "seal")) },
		"only a folder is left": func(dir string) error {
			return errors.Join(os.Remove(filepath.Join(dir, "..", "seal")), os.RemoveAll(dir))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := cache.New(t.TempDir(), nil)
			check(t, damage(store(t, c, "key", archive)))
			if c.Has("key") {
				t.Error("the damage was not seen")
			}
			got := testkit.ReadTree(t, store(t, c, "key", archive))
			if !c.Has("key") || !maps.Equal(got, map[string]string{"a": "1\n", "b/c": "2\n"}) {
				t.Errorf("the entry has %q", got)
			}
		})
	}
}

func TestAnEntryNeverChanges(t *testing.T) {
	c := cache.New(t.TempDir(), nil)
	check(t, errors.Join(c.Put("key", []byte("first")), c.Put("key", []byte("second"))))
	if data, found := c.Get("key"); !found || string(data) != "first" {
		t.Errorf("got %q, %t", data, found)
	}
}

func TestWithoutAKeyTheContentNamesAnEntry(t *testing.T) {
	c := cache.New(t.TempDir(), nil)
	first, same, other := store(t, c, "", "-- a --\n1\n"), store(t, c, "", "-- a --\n1\n"), store(t, c, "", "-- a --\n2\n")
	if first != same || first == other {
		t.Errorf("got %s, %s and %s", first, same, other)
	}
}

func TestAFailureLeavesNothing(t *testing.T) {
	dir, failure := t.TempDir(), errors.New("failure")
	_, err := cache.New(dir, nil).Store("key", func(path string) error { return errors.Join(os.WriteFile(path, []byte("half"), 0o600), failure) })
	if left := testkit.ReadTree(t, dir); !errors.Is(err, failure) || len(left) > 0 {
		t.Errorf("got %v and %q", err, left)
	}
}

func TestOnlyOldScratchFoldersAreRemoved(t *testing.T) {
	dir := t.TempDir()
	killed, _, err := cache.New(dir, nil).Scratch()
	check(t, err)
	running, _, err := cache.New(dir, nil).Scratch()
	check(t, errors.Join(err, os.Chtimes(killed, time.Time{}, time.Unix(1e9, 0))))
	check(t, cache.New(dir, nil).Put("key", nil))
	for folder, stays := range map[string]bool{killed: false, running: true} {
		if _, err := os.Stat(folder); (err == nil) != stays {
			t.Errorf("%s: %v", folder, err)
		}
	}
}

func TestTheFolderOfTheCache(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems have other folders")
	}
	for _, c := range []struct{ dir, environ, want string }{
		{"", "HOME=/home", "/home/.cache/flux-transform/"},
		{"", "HOME=/home XDG_CACHE_HOME=/xdg", "/xdg/flux-transform/"},
		{"", "HOME=/home XDG_CACHE_HOME=", "/home/.cache/flux-transform/"},
		{"/named", "HOME=/home XDG_CACHE_HOME=/xdg", "/named/"},
	} {
		if got := cache.New(c.dir, strings.Fields(c.environ)).Path("key"); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q with %s: got %s", c.dir, c.environ, got)
		}
	}
	if err := cache.New("", nil).Put("key", nil); network.KindOf(err) != network.Local {
		t.Errorf("without a home: got %v", err)
	}
}

func TestKeysKeepTheirPartsApart(t *testing.T) {
	seen := map[string]bool{}
	for _, parts := range [][]string{{"a b"}, {"a", "b"}, {"ab"}, {"ab", ""}, {"", "ab"}, {`a" "b`}} {
		if key := cache.Key(parts...); seen[key] {
			t.Errorf("%q has the key of other parts", parts)
		} else {
			seen[key] = true
		}
	}
}

// age makes an entry look as if it was last used some days ago.
func age(t *testing.T, c *cache.Cache, key string, days int) {
	t.Helper()
	check(t, os.Chtimes(filepath.Dir(c.Path(key)), time.Time{}, time.Now().AddDate(0, 0, -days)))
}

func TestAnEntryExpiresThirtyDaysAfterItsLastUse(t *testing.T) {
	dir := t.TempDir()
	c := cache.New(dir, nil)
	for key, days := range map[string]int{"recent": 29, "old": 31, "read": 31, "stored": 31} {
		check(t, c.Put(key, []byte(key)))
		age(t, c, key, days)
	}
	c.Get("read")
	check(t, c.Put("stored", []byte("stored")))
	cache.New(dir, nil).Expire()
	for key, stays := range map[string]bool{"recent": true, "old": false, "read": true, "stored": true} {
		if c.Has(key) != stays {
			t.Errorf("%s: stays is %t", key, !stays)
		}
	}
	if left := testkit.ReadTree(t, filepath.Join(dir, "v1", "tmp")); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}

func TestAnEntryThatARunHasFoundDoesNotExpire(t *testing.T) {
	dir := t.TempDir()
	c := cache.New(dir, nil)
	for range 200 {
		check(t, c.Put("key", []byte("a")))
		age(t, c, "key", 31)
		var other sync.WaitGroup
		other.Go(cache.New(dir, nil).Expire)
		isFound := c.Has("key")
		other.Wait()
		if _, err := os.Stat(c.Path("key")); isFound && err != nil {
			t.Fatal(err)
		}
	}
}
