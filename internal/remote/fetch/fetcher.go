// Package fetch downloads the sources that the checkout lacks: Git and OCI repositories, charts, and kustomize's remote
// resources. It chooses the revision as source-controller does, and keeps what it gets in a cache.
//
// Every error is a *network.Error, whose Kind tells the causes apart, or that of the context. None holds a credential.
package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"path/filepath"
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
	// Path is a folder, an archive or a plain file.
	Path string
	// Revision is as in the status of Flux's source: main@sha1:…, 1.2.3@sha256:…, or a chart's version.
	Revision string
	// Version is the chart's version, or the tag or branch. It is empty if a commit or digest was asked for.
	Version string
	// Digest is that of the commit (sha1:…) or of the OCI manifest.
	Digest string
	// Pinned means that the request stands for this content on every run: it names a commit, a digest or the version of a release.
	Pinned bool
}

// Fetcher fetches for one run: what is asked for twice is fetched once. It is safe for concurrent use.
type Fetcher struct {
	options   Options
	cache     *cache.Cache
	registry  *registry.Client
	transport *network.Transport
	slots     network.Slots

	artifacts memo.Map[string, Artifact]
	gitRefs   memo.Map[string, map[string]string]
	entries   memo.Map[string, string]
	indexes   memo.Map[string, *index]
}

// New returns a Fetcher. It touches neither the disk nor the network.
func New(options Options) *Fetcher {
	options.Network, options.Limits = options.Network.WithDefaults(), options.Limits.WithDefaults()
	options.Timeout = cmp.Or(options.Timeout, 5*time.Minute)
	return &Fetcher{
		options:   options,
		cache:     cache.New(options.CacheDir, options.Network.Environ),
		registry:  registry.NewClient(options.Network),
		transport: network.NewTransport(options.Network, nil),
		slots:     make(network.Slots, options.Network.Parallel),
	}
}

// request is one thing to fetch.
type request struct {
	subject string
	// spec spells out all that decides the content, without credentials. Those are in user, which may be nil.
	spec string
	user *url.Userinfo
	// check checks the content against the limits, which may be lower than when the cache got it.
	check func(path string) error
	get   func(context.Context) (Artifact, error)
}

// fetch answers a request from this run, from the cache, or else from the server.
func (f *Fetcher) fetch(ctx context.Context, r request) (Artifact, error) {
	artifact, err := f.artifacts.Try(ctx, cache.Key(r.spec, r.user.String()), func() (Artifact, error) {
		defer f.slots.Take()()
		if artifact, found := f.pinned(r); found {
			return artifact, r.check(artifact.Path)
		}
		return f.download(ctx, r)
	})
	if err != nil {
		return Artifact{}, network.About(r.subject, err)
	}
	return artifact, nil
}

// download asks the server within the timeout, checks the content, and records a pinned result in the cache.
func (f *Fetcher) download(ctx context.Context, r request) (Artifact, error) {
	if f.options.Progress != nil {
		defer f.options.Progress("fetching " + r.subject)()
	}
	bounded, cancel := context.WithTimeoutCause(ctx, f.options.Timeout, network.Errorf(network.Unreachable, "it took more than %s", f.options.Timeout))
	defer cancel()
	artifact, err := r.get(bounded)
	if err != nil {
		return Artifact{}, cmp.Or(ctx.Err(), context.Cause(bounded), err)
	}
	if err := r.check(artifact.Path); err != nil || !artifact.Pinned {
		return artifact, err
	}
	return artifact, f.pin(r, artifact)
}

// entry returns the path of the content with that key. If the cache lacks it, fill makes it, once in a run, at the path that it is given.
func (f *Fetcher) entry(ctx context.Context, key string, fill func(path string) error) (string, error) {
	return f.entries.Try(ctx, key, func() (string, error) {
		if f.cache.Has(key) {
			return f.cache.Path(key), nil
		}
		return f.cache.Store(key, fill)
	})
}

// pin records what a pinned request has returned. The key of the content stands in for its path, so that the cache can be moved.
func (f *Fetcher) pin(r request, a Artifact) error {
	a.Path = filepath.Base(filepath.Dir(a.Path))
	data, _ := json.Marshal(a) // It has no field that could fail.
	return f.cache.Put(cache.Key(r.spec), data)
}

// pinned returns what pin has recorded, if the cache still has the content.
func (f *Fetcher) pinned(r request) (a Artifact, found bool) {
	data, _ := f.cache.Get(cache.Key(r.spec))
	found = json.Unmarshal(data, &a) == nil && filepath.IsLocal(a.Path) && f.cache.Has(a.Path)
	a.Path = f.cache.Path(a.Path)
	return a, found
}
