package artifact

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/http/fetch"

	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/transform"
)

const filesFolder = "files"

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
	// open downloads and unpacks the artifact, once.
	open func() (*source.Source, error)
	// users counts the callers of Use, and the cache itself.
	users int
}

// NewCache empties dir, since nothing is known of what an earlier process left.
func NewCache(dir string, limits transform.Limits) (*Cache, error) {
	dir, err := filepath.Abs(dir)
	return &Cache{dir: dir, limits: limits.WithDefaults(), latest: map[string]*unpacked{}}, errors.Join(err, os.RemoveAll(dir))
}

// Use calls read with an artifact's files, which have a trace of their own.
// name tells the artifact's source from all others. Only the last call of read counts, and none after an error.
func (c *Cache) Use(ctx context.Context, name string, artifact *meta.Artifact, read func(*source.Source)) error {
	err := c.use(ctx, name, artifact, read)
	if errors.Is(err, errChanged) {
		return c.use(ctx, name, artifact, read)
	}
	return err
}

func (c *Cache) use(ctx context.Context, name string, artifact *meta.Artifact, read func(*source.Source)) error {
	u := c.acquire(ctx, name, artifact)
	defer c.release(u)

	files, err := u.open()
	if err == nil {
		files = files.Traced()
		if read(files); isIntact(files) {
			return nil
		}
		err = errChanged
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

// acquire returns the folder of an artifact, which takes the place of the source's earlier one.
func (c *Cache) acquire(ctx context.Context, name string, artifact *meta.Artifact) *unpacked {
	c.mutex.Lock()
	u := c.latest[name]
	if u == nil || u.digest != artifact.Digest {
		if u != nil {
			defer c.release(u)
		}
		u = &unpacked{dir: c.newDir(), digest: artifact.Digest, users: 1}
		u.open = sync.OnceValues(func() (*source.Source, error) { return c.download(ctx, artifact, u.dir) })
		c.latest[name] = u
	}
	u.users++
	c.mutex.Unlock()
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
func (c *Cache) Keep(isUsed func(name string) bool) {
	c.drop(func(name string, _ *unpacked) bool { return !isUsed(name) })
}

func (c *Cache) drop(matches func(name string, u *unpacked) bool) {
	var dropped []*unpacked
	c.mutex.Lock()
	for name, u := range c.latest {
		if matches(name, u) {
			delete(c.latest, name)
			dropped = append(dropped, u)
		}
	}
	c.mutex.Unlock()
	for _, u := range dropped {
		c.release(u)
	}
}

const (
	downloadTime = 2 * time.Minute
	archiveName  = "archive"
)

// Archive returns the verified bytes of an artifact, such as a chart.
func (c *Cache) Archive(ctx context.Context, from *meta.Artifact) ([]byte, error) {
	dir := c.newDir()
	defer func() { _ = os.RemoveAll(dir) }() // The next start removes what stays.
	if err := c.fetchArchive(ctx, from, dir); err != nil {
		return nil, c.withoutDir(err, dir)
	}
	return os.ReadFile(filepath.Join(dir, archiveName))
}

// download verifies a source's archive, and unpacks it into dir/files.
func (c *Cache) download(ctx context.Context, from *meta.Artifact, dir string) (*source.Source, error) {
	if err := c.fetchArchive(ctx, from, dir); err != nil {
		return nil, err
	}
	archive, err := os.Open(filepath.Join(dir, archiveName))
	if err != nil {
		return nil, err
	}
	dir = filepath.Join(dir, filesFolder)
	if err := errors.Join(unpack(archive, dir, c.limits), archive.Close(), os.Remove(archive.Name())); err != nil {
		return nil, err
	}
	return source.Open(dir, source.Packing{IsDone: true})
}

func (c *Cache) fetchArchive(ctx context.Context, from *meta.Artifact, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	if err := os.MkdirAll(filepath.Join(dir, filesFolder), 0o700); err != nil {
		return err
	}
	fetcher := fetch.New(fetch.WithFileName(archiveName), fetch.WithMaxDownloadSize(c.limits.TreeBytes))
	if err := fetcher.FetchWithContext(ctx, from.URL, from.Digest, dir); err != nil {
		// The fetcher reports a failure to write as an archive past its limit, so the disk is tried again.
		return cmp.Or(os.WriteFile(filepath.Join(dir, "probe"), make([]byte, 64<<10), 0o600), err)
	}
	return nil
}
