// Package fetch downloads the sources that the checkout lacks: Git and OCI repositories, charts, and kustomize's remote
// resources. It chooses the revision as source-controller does, and keeps what it gets in a cache.
//
// Every error is a *network.Error, whose Kind tells the causes apart, or that of the context. None holds a credential.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/transform"
)

// Options configure a Fetcher. A zero stands for its default.
type Options struct {
	// Network has the environment, which Git gets too, and the bounds on retries and on fetches at once.
	Network network.Options
	// CacheDir is made when it is first needed. The default is flux-transform in the user's cache folder.
	CacheDir string
	// Limits bound each checkout, archive and download, by FileBytes, Files and TreeBytes.
	Limits transform.Limits
	// Timeout bounds one fetch, with its retries. The default is five minutes.
	Timeout time.Duration
	// Progress, if set, is told when a download starts, and returns what to call at its end. Downloads overlap.
	Progress func(step string) (end func())
}

// Artifact is the result of a fetch. Its files belong to the cache, and must not be changed.
type Artifact struct {
	// Dir is a folder, and File an archive or a plain file. One of them is set.
	Dir, File string
	// Revision is as in the status of Flux's source: main@sha1:…, 1.2.3@sha256:…, or a chart's version.
	Revision string
	// Version is the chart's version, or the tag or branch. It is empty if a commit or digest was asked for.
	Version string
	// Digest is that of the commit (sha1:…), of the OCI manifest, or else of the file.
	Digest string
	// Pinned means that the request stands for this content on every run: it names a commit, a digest or the version of a release.
	Pinned bool
}

// Fetcher fetches for one run: what is asked for twice is fetched once. It is safe for concurrent use.
type Fetcher struct {
	options   Options
	cache     *contentCache
	registry  *registry.Client
	transport *network.Transport
	slots     network.Slots

	artifacts  memo.Map[string, Artifact]
	gitRefs    memo.Map[string, map[string]string]
	tags       memo.Map[string, []string]
	indexes    memo.Map[string, *index]
	helmLogins func() ([]helmLogin, error)
}

// New returns a Fetcher. It touches neither the disk nor the network.
func New(options Options) *Fetcher {
	options.Network, options.Limits = options.Network.WithDefaults(), options.Limits.WithDefaults()
	options.Timeout = cmp.Or(options.Timeout, 5*time.Minute)
	return &Fetcher{
		options:    options,
		cache:      &contentCache{Cache: cache.New(options.CacheDir, options.Network.Environ)},
		registry:   registry.NewClient(options.Network),
		transport:  network.NewTransport(options.Network, nil),
		slots:      make(network.Slots, options.Network.Parallel),
		helmLogins: sync.OnceValues(func() ([]helmLogin, error) { return readHelmLogins(options.Network) }),
	}
}

// request is one thing to fetch.
type request struct {
	subject string
	// key names the request in the cache, and user tells apart requests of one run that differ only in credentials.
	key, user string
	// mayBePinned says whether to look in the cache first.
	mayBePinned bool
	// check checks content against the limits, which may be lower than when it was stored.
	check check
	get   func(context.Context) (Artifact, error)
}

// fetch answers a request from this run, from the cache, or else from the server.
func (f *Fetcher) fetch(ctx context.Context, r request) (Artifact, error) {
	artifact, err := f.artifacts.Try(ctx, cache.Key(r.key, r.user), func() (Artifact, error) {
		defer f.slots.Take()()
		if r.mayBePinned {
			if artifact, ok := f.cache.pinned(r.key); ok {
				return artifact, r.check(artifact.path())
			}
		}
		if f.options.Progress != nil {
			defer f.options.Progress("fetching " + r.subject)()
		}
		return f.download(ctx, r)
	})
	if err != nil {
		return Artifact{}, network.About(r.subject, err)
	}
	return artifact, nil
}

// download asks the server within the timeout, and records a pinned result in the cache.
func (f *Fetcher) download(ctx context.Context, r request) (Artifact, error) {
	bounded, cancel := context.WithTimeout(ctx, f.options.Timeout)
	defer cancel()
	artifact, err := r.get(bounded)
	switch {
	case err == nil && artifact.Pinned:
		err = f.cache.pin(r.key, artifact)
	case err == nil:
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(bounded.Err(), context.DeadlineExceeded):
		err = network.Errorf(network.Unreachable, "it took more than %s", f.options.Timeout)
	}
	return artifact, err
}

func (a Artifact) path() string { return cmp.Or(a.Dir, a.File) }
