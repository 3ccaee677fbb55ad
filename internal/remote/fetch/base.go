package fetch

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Base fetches the repository of a remote base. Dir is the root of the checkout, since the base may name files above
// its Path.
func (f *Fetcher) Base(ctx context.Context, base Base) (Artifact, error) {
	remote, err := parseGitURL(base.Repository)
	if err != nil {
		return Artifact{}, network.About(network.Redact(base.Repository), err)
	}
	return f.fetch(ctx, request{
		subject: remote.subject, key: cache.Key("base", remote.url, base.Ref, strconv.FormatBool(base.Submodules)), user: remote.user.String(),
		mayBePinned: isCommit(base.Ref) || isRelease(base.Ref), check: f.checkFiles,
		get: func(ctx context.Context) (Artifact, error) {
			target, err := f.chooseBaseRef(ctx, remote, base.Ref)
			if err != nil {
				return Artifact{}, err
			}
			artifact, err := f.checkout(ctx, remote, target, base.Submodules)
			artifact.Pinned = isCommit(base.Ref) || isRelease(base.Ref) && strings.HasPrefix(target.ref, tagPrefix)
			return artifact, err
		},
	})
}

// chooseBaseRef reads a ref as `git fetch` does, where a tag wins over a branch.
func (f *Fetcher) chooseBaseRef(ctx context.Context, remote gitRemote, ref string) (gitTarget, error) {
	switch {
	case isCommit(ref):
		return gitTarget{commit: strings.ToLower(ref)}, nil
	case ref == "" || ref == "HEAD":
		return f.findRef(ctx, remote, "HEAD")
	case strings.HasPrefix(ref, "refs/"):
		return f.findRef(ctx, remote, ref)
	}
	for _, prefix := range []string{tagPrefix, branchPrefix, "refs/"} {
		if target, err := f.findRef(ctx, remote, prefix+ref); !isMissingRef(err) {
			return target, err
		}
	}
	return gitTarget{}, network.Errorf(network.NotFound, "it has no branch or tag %q, and a commit must be written in full", ref)
}

// Resource fetches an entry of a kustomization's resources, which may be a file (File) or a base (Dir, with the Path
// that ParseBase gives). A URL alone does not tell which, so the likelier is tried first, and its error is returned.
func (f *Fetcher) Resource(ctx context.Context, text string) (Artifact, error) {
	base, isBase := ParseBase(text)
	asBase := func() (Artifact, error) { return f.baseWithFolder(ctx, base) }
	asFile := func() (Artifact, error) { return f.manifestFile(ctx, text) }
	switch {
	case !isBase:
		return asFile()
	case !IsRemoteFile(text):
		return asBase()
	}
	address, _, _ := strings.Cut(text, "?")
	first, second := asFile, asBase
	switch {
	case slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(address)):
		return asFile()
	case base.Ref != "" || strings.HasSuffix(base.Repository, ".git") || strings.Count(address, "//") > 1:
		first, second = asBase, asFile
	}
	artifact, err := first()
	if kind := network.KindOf(err); kind != network.NotFound && kind != network.NotAllowed && kind != network.Invalid {
		return artifact, err
	}
	if artifact, otherErr := second(); otherErr == nil {
		return artifact, nil
	}
	return Artifact{}, err
}

// baseWithFolder is Base, but fails if the repository lacks the folder.
func (f *Fetcher) baseWithFolder(ctx context.Context, base Base) (Artifact, error) {
	artifact, err := f.Base(ctx, base)
	if err != nil {
		return Artifact{}, err
	}
	if info, _ := os.Stat(filepath.Join(artifact.Dir, base.Path)); info == nil || !info.IsDir() {
		return Artifact{}, network.About(network.Redact(base.Repository), network.Errorf(network.NotFound, "%s has no folder %q", artifact.Revision, base.Path))
	}
	return artifact, nil
}

// manifestFile is File, but refuses a web page, such as the one that a forge shows for a repository.
func (f *Fetcher) manifestFile(ctx context.Context, url string) (Artifact, error) {
	artifact, err := f.File(ctx, url)
	if err != nil {
		return Artifact{}, err
	}
	content, err := os.ReadFile(artifact.File)
	content = bytes.TrimSpace(content)
	if bytes.HasPrefix(content, []byte("<")) && !bytes.HasPrefix(content, []byte("<<")) {
		err = network.Errorf(network.Invalid, "it is a web page, and no manifest")
	}
	if err != nil {
		return Artifact{}, network.About(network.Redact(url), err)
	}
	return artifact, nil
}
