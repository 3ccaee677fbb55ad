package network

import (
	"net/url"
	"regexp"
	"strings"
)

var digestSuffix = regexp.MustCompile(`@sha\d+:[0-9a-f]*$`)

// Redact returns a URL or a reference without the parts that may hold a credential: the user and the query.
func Redact(address string) string {
	parsed, err := url.Parse(address)
	if err == nil && parsed.Host != "" {
		parsed.User, parsed.RawQuery, parsed.Fragment = nil, "", ""
		return parsed.String()
	}
	digest := digestSuffix.FindString(address)
	scheme, rest, hasScheme := strings.Cut(strings.TrimSuffix(address, digest), "://")
	if hasScheme {
		scheme += "://"
	} else {
		scheme, rest = "", scheme
	}
	rest, _, _ = strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
	return scheme + rest + digest
}
