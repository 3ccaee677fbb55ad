package fetch

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/flux-transform/flux-transform/internal/remote/git"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// GitRepository is the part of that kind's spec that decides the checkout.
type GitRepository struct {
	// URL starts with https://, http:// or ssh://, or is user@host:path.
	URL string
	// Each of these wins over those after it. The default is the branch master.
	Commit, Name, Tag, SemVer, Branch string
	RecurseSubmodules                 bool

	// baseRef is the ref of a remote base: HEAD, a full name, or the name of a tag or a branch.
	baseRef string
}

// Git fetches a GitRepository into a folder: all files as they were committed, with no .git, and with no link that leads out
// of the folder or nowhere.
func (f *Fetcher) Git(ctx context.Context, spec GitRepository) (Artifact, error) {
	remote, err := parseGitURL(spec.URL)
	if err != nil {
		return Artifact{}, network.About(network.Redact(spec.URL), err)
	}
	spec.URL = remote.url
	return f.fetch(ctx, request{remote.subject, fmt.Sprintf("%#v", spec), remote.user, f.checkFiles, func(ctx context.Context) (Artifact, error) {
		target, err := f.chooseGit(ctx, remote, spec)
		if err != nil {
			return Artifact{}, err
		}
		artifact, err := f.checkout(ctx, remote, target, spec.RecurseSubmodules)
		// The ref of a base may look like a release, and be a branch.
		artifact.Pinned = spec.IsPinned() && (target.ref == "" || strings.HasPrefix(target.ref, tagPrefix))
		switch {
		case spec.Commit != "" && spec.Branch != "":
			artifact.Revision = spec.Branch + "@" + artifact.Digest
		case spec.Commit == "" && spec.Name != "":
			artifact.Revision = spec.Name + "@" + artifact.Digest
		}
		return artifact, err
	}})
}

// IsPinned reports whether the spec stands for the same content on every run, as Artifact.Pinned will.
func (g GitRepository) IsPinned() bool {
	if g.Commit == "" && g.Name != "" {
		tag, isTag := strings.CutPrefix(strings.TrimSuffix(g.Name, peeled), tagPrefix)
		return isTag && isRelease(tag)
	}
	return g.Commit != "" || isRelease(cmp.Or(g.Tag, g.SemVer, g.baseRef))
}

func (f *Fetcher) chooseGit(ctx context.Context, remote gitRemote, spec GitRepository) (gitTarget, error) {
	switch {
	case spec.Commit != "" && !git.IsHash(spec.Commit):
		return gitTarget{}, network.Errorf(network.Invalid, "%q is not a full commit hash", spec.Commit)
	case spec.Commit != "":
		return gitTarget{commit: strings.ToLower(spec.Commit)}, nil
	case spec.Name != "":
		return f.findRef(ctx, remote, strings.TrimSuffix(spec.Name, peeled))
	case spec.Tag != "":
		return f.findRef(ctx, remote, tagPrefix+spec.Tag)
	case spec.SemVer != "":
		return f.highestTag(ctx, remote, spec.SemVer)
	case spec.baseRef == "HEAD", strings.HasPrefix(spec.baseRef, "refs/"):
		return f.findRef(ctx, remote, spec.baseRef)
	case spec.baseRef != "": // As in git fetch, a tag wins over a branch.
		return f.findRef(ctx, remote, tagPrefix+spec.baseRef, branchPrefix+spec.baseRef, "refs/"+spec.baseRef)
	}
	return f.findRef(ctx, remote, branchPrefix+cmp.Or(spec.Branch, "master"))
}

// gitRemote is a URL that is safe to hand to Git.
type gitRemote struct {
	// url holds no credential. The user name of an SSH URL stays in it.
	url     string
	subject string
	// user is the one from an HTTP URL, or nil.
	user *url.Userinfo
}

// scpLike is Git's short form for SSH. No part may look like an option of ssh, a second colon would name a helper,
// and an @ after the colon would make what precedes it a password.
var scpLike = regexp.MustCompile(`^(\w[\w.-]*@)?\w[\w.-]*:/?[^-:/@][^@]*$`)

func parseGitURL(text string) (gitRemote, error) {
	invalid := network.Errorf(network.Invalid, "a Git URL must start with https://, http:// or ssh://, or be user@host:path")
	if strings.ContainsFunc(text, unicode.IsControl) {
		return gitRemote{}, invalid
	}
	remote := gitRemote{url: text, subject: network.Redact(text)}
	if scpLike.MatchString(text) && !strings.Contains(text, "://") {
		return remote, nil
	}
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Hostname()[0] == '-' {
		return gitRemote{}, invalid
	}
	password, _ := address.User.Password()
	switch name := address.User.Username(); {
	case strings.ContainsFunc(name+password, unicode.IsControl):
		return gitRemote{}, invalid
	case isWeb(address):
		remote.user, address.User = address.User, nil
	case address.Scheme != "ssh", strings.HasPrefix(name, "-"):
		return gitRemote{}, invalid
	case name != "":
		address.User = url.User(name)
	}
	address.Fragment = ""
	remote.url = address.String()
	return remote, nil
}

// submodule resolves the URL of a submodule. One that is relative stays on the host, and keeps the credentials.
func (r gitRemote) submodule(text string) (gitRemote, error) {
	if !strings.HasPrefix(text, "./") && !strings.HasPrefix(text, "../") {
		return parseGitURL(text)
	}
	if !strings.Contains(r.url, "://") {
		host, folder, _ := strings.Cut(r.url, ":")
		return parseGitURL(host + ":" + path.Join(folder, text))
	}
	address, err := url.Parse(r.url)
	if err != nil {
		return gitRemote{}, err
	}
	remote, err := parseGitURL(address.JoinPath(text).String())
	remote.user = r.user
	return remote, err
}
