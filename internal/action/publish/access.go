package publish

import (
	"context"
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/remote/git"
)

// Token is a credential for an HTTP remote.
type Token struct {
	Value string
	// IssuedBy is the URL of the server that gave the job this token. Such a
	// token goes to no other server, and gives way to the checkout's credentials.
	// It is empty for a token that the user chose, which replaces them.
	IssuedBy string
}

// Login returns the user and the password of basic authentication, joined.
func (t Token) Login() string { return "x-access-token:" + t.Value }

// accessKey matches the keys of Git's configuration that say how to reach the origin.
var accessKey = regexp.MustCompile(`^((http|url|credential|ssh)\..*|core\.sshcommand|remote\.origin\.(url|pushurl|proxy))$`)

// access returns the settings with which another repository reaches the checkout's origin.
func (c *Checkout) access(ctx context.Context, origin string, token Token) ([]git.Setting, error) {
	// From its version 6, actions/checkout keeps its credentials in an included file.
	entries, err := c.Git.List(ctx, "config", "--local", "--includes", "--null", "--list")
	if err != nil {
		return nil, err
	}
	var settings []git.Setting
	for _, entry := range entries {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		if accessKey.MatchString(key) {
			settings = append(settings, git.Setting{Key: key, Value: value})
		}
	}
	header, err := c.authorization(ctx, origin, token)
	return append(settings, header...), err
}

// authorization returns the settings that send the token, if it is to be sent.
func (c *Checkout) authorization(ctx context.Context, origin string, token Token) ([]git.Setting, error) {
	address, _ := url.Parse(origin) // An address for SSH need not be a URL.
	if token.Value == "" || address == nil || address.Scheme != "https" && address.Scheme != "http" {
		return nil, nil
	}
	_, hasPassword := address.User.Password()
	address.User = nil
	if token.IssuedBy != "" {
		header, _, err := c.Git.Ask(ctx, "config", "--get-urlmatch", "http.extraheader", address.String())
		hasHeader := strings.HasPrefix(strings.ToLower(header), "authorization:")
		if err != nil || hasHeader || hasPassword || !strings.HasPrefix(address.String(), token.IssuedBy+"/") {
			return nil, err
		}
	}
	// GitHub answers two such headers with 400. The empty value drops all earlier
	// ones, provided that no key matches the URL more closely than this.
	key := "http." + address.String() + ".extraheader"
	return []git.Setting{
		{Key: key},
		{Key: key, Value: "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(token.Login()))},
	}, nil
}
