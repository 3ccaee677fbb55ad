package fetch

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// gitRemote is a URL that is safe to hand to Git.
type gitRemote struct {
	// url holds no credential. The user of SSH is none.
	url     string
	subject string
	// user is the one from an HTTP URL, or nil.
	user *url.Userinfo
}

// scpLike is Git's short form for SSH. No part may look like an option of ssh, and a second colon would name a helper.
var scpLike = regexp.MustCompile(`^((?:\w[\w.-]*@)?\w[\w.-]*:)(/?[^-:/].*)$`)

func parseGitURL(text string) (gitRemote, error) {
	invalid := network.Errorf(network.Invalid, "a Git URL must start with https://, http:// or ssh://, or be user@host:path")
	if strings.ContainsFunc(text, unicode.IsControl) {
		return gitRemote{}, invalid
	}
	if scpLike.MatchString(text) && !strings.Contains(text, "://") && strings.Count(text, "@") <= strings.Count(scpLike.FindStringSubmatch(text)[1], "@") {
		return gitRemote{url: text, subject: network.Redact(text)}, nil
	}
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Hostname()[0] == '-' {
		return gitRemote{}, invalid
	}
	remote := gitRemote{subject: network.Redact(text)}
	password, _ := address.User.Password()
	switch name := address.User.Username(); {
	case strings.ContainsFunc(name+password, unicode.IsControl):
		return gitRemote{}, invalid
	case address.Scheme == "http", address.Scheme == "https":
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
