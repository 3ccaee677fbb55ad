package artifact

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/flux-transform/flux-transform/transform"
)

const filesFolder = "files"

// errChanged means that unpacked files were lost or changed, so that what was read from them is void.
var errChanged = errors.New("the source's unpacked files were changed on disk")

// Cache downloads each revision of a source once, for all who use it. It keeps the latest of each source.
type Cache struct {
	dir    string
	limits transform.Limits

	mutex sync.Mutex
	// latest is by source and not by digest, or knowing a digest would be enough to get another tenant's files.
	latest map[string]*unpacked
	made   atomic.Int64
}

type unpacked struct {
	dir, digest string
	fill        func() ([sha256.Size]byte, error)
	// users counts the callers of Use, and the cache itself.
	users int
}

// NewCache empties dir, since nothing is known of what an earlier process left.
func NewCache(dir string, limits transform.Limits) (*Cache, error) {
	dir, err := filepath.Abs(dir)
	return &Cache{dir: dir, limits: limits.WithDefaults(), latest: map[string]*unpacked{}}, errors.Join(err, os.RemoveAll(dir))
}

// Use calls read with the folder of an artifact's files, which must not be
// changed. source tells the artifact's source from all others. Only the last call of read counts, and none after an error.
func (c *Cache) Use(ctx context.Context, source string, artifact *meta.Artifact, read func(dir string)) error {
	err := c.use(ctx, source, artifact, read)
	if errors.Is(err, errChanged) {
		return c.use(ctx, source, artifact, read)
	}
	return err
}

func (c *Cache) use(ctx context.Context, source string, artifact *meta.Artifact, read func(dir string)) error {
	u := c.acquire(ctx, source, artifact)
	defer c.release(u)

	before, err := u.fill()
	if err == nil {
		read(filepath.Join(u.dir, filesFolder))
		if after, surveyErr := survey(u.dir); surveyErr != nil || after != before {
			err = errChanged
		}
	}
	if err == nil {
		return nil
	}
	c.drop(func(_ string, other *unpacked) bool { return other == u })
	if errors.Is(err, errChanged) {
		return errChanged
	}
	return c.withoutDir(err, u.dir)
}

func (c *Cache) newDir() string { return filepath.Join(c.dir, strconv.FormatInt(c.made.Add(1), 10)) }

// withoutDir keeps a message alike from try to try, though the folder's name differs.
func (c *Cache) withoutDir(err error, dir string) error {
	return errors.New(strings.ReplaceAll(err.Error(), dir, c.dir))
}

func (c *Cache) acquire(ctx context.Context, source string, artifact *meta.Artifact) *unpacked {
	c.drop(func(other string, u *unpacked) bool { return other == source && u.digest != artifact.Digest })
	c.mutex.Lock()
	defer c.mutex.Unlock()
	u := c.latest[source]
	if u == nil || u.digest != artifact.Digest {
		u = &unpacked{dir: c.newDir(), digest: artifact.Digest}
		u.fill = sync.OnceValues(func() ([sha256.Size]byte, error) {
			if err := download(ctx, artifact, u.dir, c.limits); err != nil {
				return [sha256.Size]byte{}, err
			}
			return survey(u.dir)
		})
		if c.latest[source] == nil { // Else another revision has just come between.
			c.latest[source], u.users = u, 1
		}
	}
	u.users++
	return u
}

func (c *Cache) release(u *unpacked) {
	c.mutex.Lock()
	u.users--
	isUnused := u.users == 0
	c.mutex.Unlock()
	if isUnused {
		_ = os.RemoveAll(u.dir) // The next start removes what stays.
	}
}

// Keep drops the files of the sources for which isUsed is false.
func (c *Cache) Keep(isUsed func(source string) bool) {
	c.drop(func(source string, _ *unpacked) bool { return !isUsed(source) })
}

func (c *Cache) drop(matches func(source string, u *unpacked) bool) {
	var dropped []*unpacked
	c.mutex.Lock()
	for source, u := range c.latest {
		if matches(source, u) {
			delete(c.latest, source)
			dropped = append(dropped, u)
		}
	}
	c.mutex.Unlock()
	for _, u := range dropped {
		c.release(u)
	}
}

// survey sums up the names, sizes and times of the files in a folder. A file
// that went missing would be missing from the output, and Flux would prune its objects.
func survey(dir string) (sum [sha256.Size]byte, err error) {
	hash := sha256.New()
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintf(hash, "%q %d %d\n", path, info.Size(), info.ModTime().UnixNano())
		}
		return err
	})
	return [sha256.Size]byte(hash.Sum(nil)), err
}
