package fetch

import (
	"errors"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

var (
	gitHTTPStatus = regexp.MustCompile(`(?:returned error:|RPC failed; HTTP) ([45]\d\d)`)
	gitQuoted     = regexp.MustCompile(`'[^' ]*://[^ ]*'`)
	urlUser       = regexp.MustCompile(`://[^/\s]*@`)
)

// explainGit gives a failure its kind. Git exits with 128 for all of them, so only its words, and those of ssh and
// curl, tell them apart. What is not known is Invalid.
func explainGit(err error, remote gitRemote) *network.Error {
	if !errors.As(err, new(*exec.ExitError)) {
		return network.Errorf(network.Local, "%v", err)
	}
	// The user's url.insteadOf may have put a token into the URL.
	message := urlUser.ReplaceAllString(err.Error(), "://")
	if address, err := url.Parse(remote.url); err == nil && address.RawQuery != "" {
		message = strings.ReplaceAll(message, address.RawQuery, "")
	}
	words := strings.ToLower(gitQuoted.ReplaceAllString(message, "URL"))
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words, phrase) })
	}
	failure := network.Errorf(network.Invalid, "%s", message)
	switch status := gitHTTPStatus.FindStringSubmatch(message); {
	case status != nil:
		code, _ := strconv.Atoi(status[1])
		failure.Kind, failure.Temporary = network.Status(code).Kind, network.Status(code).Temporary
	case says("no space left", "cannot run ssh", "ssh: not found"):
		failure.Kind = network.Local
	case says("authentication failed", "could not read username", "could not read password", "permission denied", "access denied", "host key verification failed"):
		failure.Kind = network.NotAllowed
	case says("not found", "does not appear to be a git repository", "does not exist", "could not be found"):
		failure.Kind = network.NotFound
	case says("not our ref", "unadvertised object", "couldn't find remote ref"):
	case says("connection reset", "connection closed", "empty reply", "early eof", "rpc failed", "unexpected disconnect", "hung up unexpectedly", "transfer closed"):
		failure.Kind, failure.Temporary = network.Unreachable, true
	case says("unable to access", "could not resolve", "connect to host", "timed out", "could not read from remote"):
		failure.Kind = network.Unreachable
	}
	return failure
}
