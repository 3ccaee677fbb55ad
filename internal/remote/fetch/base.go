package fetch

import (
	"bytes"
	"cmp"
	"context"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/remote/git"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Base fetches the repository of a remote base, and fails if that lacks the folder. The artifact is the root of the checkout,
// since the base may name files above its Path.
func (f *Fetcher) Base(ctx context.Context, base Base) (Artifact, error) {
	spec := GitRepository{URL: base.Repository, RecurseSubmodules: base.Submodules, baseRef: cmp.Or(base.Ref, "HEAD")}
	if git.IsHash(base.Ref) {
		spec.Commit = base.Ref
	}
	artifact, err := f.Git(ctx, spec)
	if info, _ := os.Stat(filepath.Join(artifact.Path, base.Path)); err == nil && (info == nil || !info.IsDir()) {
		return Artifact{}, network.About(network.Redact(base.Repository), network.Errorf(network.NotFound, "%s has no folder %q", artifact.Revision, base.Path))
	}
	return artifact, err
}

// Resource fetches an entry of a kustomization's resources, which may be a file or a base (a folder, with the Path
// that ParseBase gives). A URL alone does not tell which, so the likelier is tried first, and its error is returned.
func (f *Fetcher) Resource(ctx context.Context, text string) (Artifact, error) {
	base, isBase := ParseBase(text)
	asBase := func() (Artifact, error) { return f.Base(ctx, base) }
	asFile := func() (Artifact, error) { return f.manifestFile(ctx, text) }
	parsed, parseErr := url.Parse(text)
	address, _, _ := strings.Cut(text, "?")
	first, second := asFile, asBase
	switch {
	case isBase && (parseErr != nil || !isWeb(parsed)):
		return asBase()
	case !isBase, layout.HasManifestExtension(address):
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

// manifestFile is File, but refuses a web page, such as the one that GitHub shows for a repository.
func (f *Fetcher) manifestFile(ctx context.Context, url string) (Artifact, error) {
	artifact, err := f.File(ctx, url)
	if err != nil {
		return Artifact{}, err
	}
	content, err := os.ReadFile(artifact.Path)
	content = bytes.TrimSpace(content)
	if bytes.HasPrefix(content, []byte("<")) && !bytes.HasPrefix(content, []byte("<<")) {
		err = network.Errorf(network.Invalid, "it is a web page, not a manifest")
	}
	if err != nil {
		return Artifact{}, network.About(network.Redact(url), err)
	}
	return artifact, nil
}

// Base is a folder in a Git repository, as a kustomization names it.
type Base struct {
	// Repository is the URL that kustomize hands to Git. It may hold credentials: show network.Redact of it.
	Repository string
	// Path is the folder in the repository, with slashes. It is empty for the root, and never leaves it.
	Path string
	// Ref is a branch, a tag or a commit. The default is the repository's HEAD.
	Ref        string
	Submodules bool
}

var baseStart = regexp.MustCompile(`^(?i:git::)?((?i:ssh|https?|file)://)?([a-zA-Z][a-zA-Z0-9-]*@)?`)

// ParseBase reads an entry of a kustomization's resources or components as kustomize does, and reports whether it names
// a repository. It does no I/O. Most URLs of plain files pass too: see Fetcher.Resource.
func ParseBase(text string) (Base, bool) {
	text, query, _ := strings.Cut(text, "?")
	host, rest, ok := cutBaseHost(text)
	if !ok {
		return Base{}, false
	}
	repository, folder := cutBaseFolder(rest, host == "file://")
	folder = path.Clean(strings.TrimPrefix(folder, "/"))
	if repository == "" || strings.HasPrefix(folder+"/", "../") {
		return Base{}, false
	}
	base := Base{Repository: host + repository, Path: path.Clean("/" + folder)[1:], Submodules: true}
	if values, err := url.ParseQuery(query); err == nil {
		base.Ref = cmp.Or(values.Get("ref"), values.Get("version"))
		if submodules, err := strconv.ParseBool(values.Get("submodules")); err == nil {
			base.Submodules = submodules
		}
	}
	return base, true
}

// cutBaseHost cuts after the slash or colon that ends the host.
func cutBaseHost(text string) (host, rest string, ok bool) {
	start := baseStart.FindStringSubmatch(text)
	scheme, user, rest := strings.ToLower(start[1]), start[2], text[len(start[0]):]
	lower := strings.ToLower(rest)
	onGitHub := strings.HasPrefix(lower, "github.com/") || strings.HasPrefix(lower, "github.com:")
	separators := "/"
	switch {
	case scheme == "file://":
		return scheme, user + rest, true
	case scheme == "" && user == "" && !onGitHub:
		return "", "", false
	case scheme == "":
		separators = "/:"
	}
	end := strings.IndexAny(rest, separators) + 1
	switch {
	case end == 0:
		return "", "", false
	case onGitHub && (scheme == "ssh://" || user != ""):
		return user + "github.com:", rest[end:], true
	case onGitHub:
		return "https://github.com/", rest[end:], true
	}
	return scheme + user + rest[:end], rest[end:], true
}

// cutBaseFolder cuts where the repository ends: at a marker, or else after two elements.
func cutBaseFolder(text string, local bool) (repository, folder string) {
	if before, after, ok := strings.Cut(text, "_git/"); ok {
		name, folder, _ := strings.Cut(after, "/")
		return before + "_git/" + name, folder
	}
	if repository, folder, ok := strings.Cut(text, "//"); ok {
		return repository, folder
	}
	if before, folder, ok := strings.Cut(text, ".git"); ok {
		return before + ".git", folder
	}
	if local {
		return text, ""
	}
	owner, rest, ok := strings.Cut(text, "/")
	if !ok {
		return "", ""
	}
	name, folder, _ := strings.Cut(rest, "/")
	return owner + "/" + name, folder
}
