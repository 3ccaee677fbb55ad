package fetch

import (
	"cmp"
	"context"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
	"github.com/flux-transform/flux-transform/internal/remote/git"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// gitDir is a bare repository that lives for one fetch. Neither the URL nor a credential is written to it.
type gitDir struct {
	git.Runner
	remote  gitRemote
	options Options
	remove  func()
}

// newGitDir makes a repository whose hashes are as long as that of commit.
func (f *Fetcher) newGitDir(ctx context.Context, remote gitRemote, commit string) (*gitDir, error) {
	dir, remove, err := f.cache.Scratch()
	if err != nil {
		return nil, err
	}
	runner, err := gitRunner(dir, f.options.Network, remote).Bare(ctx, dir, hashName(commit))
	if err == nil {
		err = os.Mkdir(filepath.Join(dir, "info"), 0o700)
	}
	if err == nil { // Flux's Git converts no line ends and runs no filters, whatever .gitattributes says.
		err = os.WriteFile(filepath.Join(dir, "info", "attributes"), []byte("* -text -eol -filter -ident -working-tree-encoding\n"), 0o600)
	}
	if err != nil {
		remove()
		return nil, err
	}
	return &gitDir{runner, remote, f.options, remove}, nil
}

func hashName(commit string) string {
	if len(commit) == 64 {
		return "sha256"
	}
	return "sha1"
}

func gitRunner(dir string, options network.Options, remote gitRemote) git.Runner {
	environ := slices.DeleteFunc(slices.Clone(options.Environ), func(entry string) bool {
		// A trace would be part of an error's message.
		return strings.HasPrefix(entry, "GIT_TRACE") || strings.HasPrefix(entry, "GIT_CURL_VERBOSE=")
	})
	runner := git.Runner{Dir: dir, Environ: environ}.WithEnv("GIT_ALLOW_PROTOCOL=https:http:ssh").WithConfig(
		git.Setting{Key: "core.longpaths", Value: "true"},
		git.Setting{Key: "fetch.unpackLimit", Value: "1"},
		git.Setting{Key: "http.lowSpeedLimit", Value: "1"},
		git.Setting{Key: "http.lowSpeedTime", Value: strconv.Itoa(max(1, int(options.Silence.Seconds())))},
	)
	return withUser(runner, remote)
}

// withUser hands Git the credentials from a URL by a helper for that host alone, so that they are in no argument.
func withUser(runner git.Runner, remote gitRemote) git.Runner {
	address, err := url.Parse(remote.url)
	if err != nil || remote.user == nil {
		return runner
	}
	section := "credential." + address.Scheme + "://" + address.Host
	password, hasPassword := remote.user.Password()
	if hasPassword { // The user's own helpers would answer first, and would store this password.
		runner = runner.WithConfig(git.Setting{Key: section + ".helper"})
	}
	return runner.WithEnv("FLUX_TRANSFORM_GIT_PASSWORD="+password).WithConfig(
		git.Setting{Key: section + ".username", Value: remote.user.Username()},
		git.Setting{Key: section + ".helper", Value: `!f() { test "$1" != get || printf 'password=%s\n' "$FLUX_TRANSFORM_GIT_PASSWORD"; }; f`},
	)
}

// online runs a command that talks to the server, with retries.
func (g *gitDir) online(ctx context.Context, args ...string) (output string, err error) {
	err = g.options.Network.Retry(ctx, func() (err error) {
		output, err = g.Run(ctx, args...)
		if err == nil || ctx.Err() != nil {
			return err
		}
		failure := git.Explain(err)
		if _, query, ok := strings.Cut(g.remote.url, "?"); ok { // It may hold a token.
			failure.Reason = strings.ReplaceAll(failure.Reason, query, "")
		}
		return network.About(g.remote.subject, failure)
	})
	return output, err
}

// download runs git fetch, and stops it once it has stored too much. Git has no such limit of its own.
func (g *gitDir) download(ctx context.Context, args []string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for ticks := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-ticks {
			if err := g.checkSize(); err != nil {
				stop(err)
			}
		}
	}()
	_, err := g.online(ctx, slices.Concat([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"}, args)...)
	return cmp.Or(context.Cause(ctx), g.checkSize(), err)
}

// checkSize fails if the folder in which Git stores objects is larger than treeBytes.
func (g *gitDir) checkSize() error {
	var size int64
	_ = filepath.Walk(filepath.Join(g.Dir, "objects"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() { // Git renames files while they are counted.
			size += info.Size()
		}
		return nil
	})
	if limit := g.options.Limits.TreeBytes; size > int64(limit) {
		return &tarball.LimitError{What: "the download is too large", Limit: "treeBytes", Max: limit}
	}
	return nil
}

// fetch gets a commit in the cheapest way that works. A ref may have moved since it was listed, and not every server
// gives a commit by its hash or without its history.
func (g *gitDir) fetch(ctx context.Context, target gitTarget) error {
	everything := []string{"--", g.remote.url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}
	ways := [][]string{{"--depth=1", "--", g.remote.url, target.commit}, everything}
	if target.ref != "" {
		byRef := []string{"--", g.remote.url, "+" + target.ref + ":refs/fetched"}
		ways = [][]string{slices.Concat([]string{"--depth=1"}, byRef), ways[0], slices.Concat([]string{"--depth=2147483647"}, byRef), byRef}
	}
	var last error
	for _, way := range ways {
		last = g.download(ctx, way)
		if last != nil && network.KindOf(last) != network.Invalid {
			return last
		}
		if _, err := g.Run(ctx, "cat-file", "-e", target.commit+"^{commit}"); err == nil || ctx.Err() != nil {
			return err
		}
	}
	if last != nil {
		return last
	}
	return network.About(g.remote.subject, network.Errorf(network.NotFound, "it has no commit %s", target.commit))
}
