package fetch

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
)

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
// a repository. It does no I/O. Most URLs of plain files pass too: see IsRemoteFile and Fetcher.Resource.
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

// IsRemoteFile reports whether kustomize would try to download text as a file.
func IsRemoteFile(text string) bool {
	address, err := url.Parse(text)
	return err == nil && (address.Scheme == "http" || address.Scheme == "https")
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
