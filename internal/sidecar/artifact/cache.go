package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/http/fetch"
	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/tar"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
	"github.com/flux-transform/flux-transform/internal/flux/source"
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
	// fill sets files and survey, once.
	fill   func() error
	files  *source.Source
	survey survey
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

	err := u.fill()
	if err == nil {
		files := u.files.Traced()
		read(files)
		if !u.survey.holds(files.Dir(), files.Trace()) {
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

func (c *Cache) acquire(ctx context.Context, name string, artifact *meta.Artifact) *unpacked {
	c.drop(func(other string, u *unpacked) bool { return other == name && u.digest != artifact.Digest })
	c.mutex.Lock()
	defer c.mutex.Unlock()
	u := c.latest[name]
	if u == nil || u.digest != artifact.Digest {
		u = &unpacked{dir: c.newDir(), digest: artifact.Digest}
		u.fill = sync.OnceValue(func() error {
			err := download(ctx, artifact, u.dir, c.limits)
			if err == nil {
				u.files, err = source.Open(filepath.Join(u.dir, filesFolder), source.Packing{IsDone: true})
			}
			if err == nil {
				u.survey, err = surveyOf(u.files.Dir())
			}
			return err
		})
		if c.latest[name] == nil { // Else another revision has just come between.
			c.latest[name], u.users = u, 1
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
	if err := fetchArchive(ctx, from, dir, c.limits); err != nil {
		return nil, c.withoutDir(err, dir)
	}
	return os.ReadFile(filepath.Join(dir, archiveName))
}

// download verifies a source's archive, and unpacks it into dir/files.
func download(ctx context.Context, from *meta.Artifact, dir string, limits transform.Limits) error {
	if err := fetchArchive(ctx, from, dir, limits); err != nil {
		return err
	}
	archive, err := os.Open(filepath.Join(dir, archiveName))
	if err != nil {
		return err
	}
	defer archive.Close()
	return errors.Join(unpack(archive, filepath.Join(dir, filesFolder), limits), os.Remove(archive.Name()))
}

func fetchArchive(ctx context.Context, from *meta.Artifact, dir string, limits transform.Limits) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Join(dir, filesFolder), 0o700)); err != nil {
		return err
	}
	fetcher := fetch.New(fetch.WithFileName(archiveName), fetch.WithMaxDownloadSize(limits.TreeBytes))
	if err := fetcher.FetchWithContext(ctx, from.URL, from.Digest, dir); err != nil {
		// The fetcher reports a failure to write as an archive past its limit, so the disk is tried again.
		return cmp.Or(os.WriteFile(filepath.Join(dir, "probe"), make([]byte, 64<<10), 0o600), err)
	}
	return nil
}

// unpack writes the files as Flux's controllers do, but none unless the whole archive keeps to the limits.
func unpack(archive io.ReadSeeker, dir string, limits transform.Limits) error {
	err := tarball.Check(archive, &tarball.Budget{Limits: limits})
	if errors.As(err, new(*tarball.LimitError)) {
		return fmt.Errorf("%w; the controller's --limit raises it", err)
	}
	if err != nil {
		return err
	}
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	var files []string
	skips := func(name string, info fs.FileInfo) bool {
		// The source has applied these, and its spec.ignore may have overruled them.
		isSkipped := path.Base(name) == sourceignore.IgnoreFile
		if !isSkipped && info.Mode().IsRegular() {
			files = append(files, name)
		}
		return isSkipped
	}
	err = tar.Untar(archive, dir, tar.WithMaxUntarSize(tar.UnlimitedUntarSize), tar.WithSkipSymlinks(), tar.WithFilter(skips))
	// Untar makes anew a folder that is removed under it.
	for _, name := range files {
		if _, statErr := os.Stat(filepath.Join(dir, name)); statErr != nil && err == nil {
			return errChanged
		}
	}
	return err
}
