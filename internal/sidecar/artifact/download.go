package artifact

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/http/fetch"

	"github.com/flux-transform/flux-transform/transform"
)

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
