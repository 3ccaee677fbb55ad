package fetch

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/remote/git"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

const (
	branchPrefix = "refs/heads/"
	tagPrefix    = "refs/tags/"
	// peeled follows the name of an annotated tag to mean its commit.
	peeled = "^{}"
)

// gitTarget is a commit, with the ref that led to it if one did.
type gitTarget struct{ commit, ref string }

// findRef returns the first of the refs that the server has, or else fails as NotFound.
// It looks them up in the server's list, so that a name from a manifest is never an argument of Git's.
func (f *Fetcher) findRef(ctx context.Context, remote gitRemote, refs ...string) (gitTarget, error) {
	for _, ref := range refs {
		commits, err := f.listRefs(ctx, remote, !strings.HasPrefix(ref, branchPrefix) && !strings.HasPrefix(ref, tagPrefix))
		if err != nil || commits[ref] != "" {
			return gitTarget{commits[ref], ref}, err
		}
	}
	if len(refs) > 1 {
		return gitTarget{}, network.Errorf(network.NotFound, "it has no branch or tag %q, and a commit must be written in full", strings.TrimPrefix(refs[0], tagPrefix))
	}
	return gitTarget{}, network.Errorf(network.NotFound, "it has no ref %q", refs[0])
}

// listRefs returns the commit of each branch and tag, or of all refs. A server such as GitHub has far more of those.
func (f *Fetcher) listRefs(ctx context.Context, remote gitRemote, all bool) (map[string]string, error) {
	return f.gitRefs.Try(ctx, cache.Key(remote.url, remote.user.String(), strconv.FormatBool(all)), func() (map[string]string, error) {
		repository, err := f.newGitDir(ctx, remote, "")
		if err != nil {
			return nil, err
		}
		defer repository.remove()
		args := []string{"ls-remote", "--heads", "--tags"}
		if all {
			args = args[:1]
		}
		list, err := repository.online(ctx, append(args, "--", remote.url)...)
		return git.ParseRefs(list), err
	})
}

// highestTag takes the highest version in a range, and of equals the one with the latest commit.
func (f *Fetcher) highestTag(ctx context.Context, remote gitRemote, versionRange string) (gitTarget, error) {
	refs, err := f.listRefs(ctx, remote, false)
	if err != nil {
		return gitTarget{}, err
	}
	tags, err := highest(slices.Sorted(maps.Keys(refs)), versionRange, func(ref string) string { return strings.TrimPrefix(ref, tagPrefix) })
	if err != nil {
		return gitTarget{}, err
	}
	best := gitTarget{refs[tags[0]], tags[0]}
	if !slices.ContainsFunc(tags, func(tag string) bool { return refs[tag] != best.commit }) {
		return best, nil
	}
	repository, err := f.newGitDir(ctx, remote, best.commit)
	if err != nil {
		return gitTarget{}, err
	}
	defer repository.remove()
	var latest int64
	for _, tag := range tags {
		target := gitTarget{refs[tag], tag}
		if err := repository.fetch(ctx, target); err != nil {
			return gitTarget{}, err
		}
		seconds, err := repository.CommitTime(ctx, target.commit)
		if err != nil {
			return gitTarget{}, err
		}
		if seconds >= latest {
			best, latest = target, seconds
		}
	}
	return best, nil
}
