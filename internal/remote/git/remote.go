package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Bare makes an empty repository in the folder dir, and returns r for it. format is sha1 or sha256.
// The repository runs no hooks and no maintenance, and nothing that Git has told a hook leads to another one.
func (r Runner) Bare(ctx context.Context, dir, format string) (Runner, error) {
	r = r.Without(
		"GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
		"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_QUARANTINE_PATH", "GIT_CONFIG",
	).WithEnv("GIT_DIR="+dir).WithConfig(Setting{"core.hooksPath", os.DevNull}, Setting{"gc.auto", "0"}, Setting{"maintenance.auto", "false"})
	_, err := r.Run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format)
	return r, err
}

// ParseRefs reads the output of git ls-remote, and returns the commit of each ref. That of an annotated tag is the one that it tags.
func ParseRefs(output string) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(output) {
		// The commit of an annotated tag follows the tag, and so replaces it.
		if commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t"); IsHash(commit) {
			refs[strings.TrimSuffix(ref, "^{}")] = commit
		}
	}
	return refs
}

var fullHash = regexp.MustCompile(`^(?i:[0-9a-f]{40}|[0-9a-f]{64})$`)

// IsHash reports whether text is the full hash of an object.
func IsHash(text string) bool { return fullHash.MatchString(text) }

var (
	httpStatus = regexp.MustCompile(`(?:returned error:|RPC failed; HTTP) ([45]\d\d)`)
	quotedURL  = regexp.MustCompile(`'[^' ]*://[^ ]*'`)
	urlUser    = regexp.MustCompile(`://[^/\s]*@`)
)

// failures tells kinds by the words of Git, ssh and curl, since Git exits with 128 for all. The first match counts.
var failures = []struct {
	words     *regexp.Regexp
	kind      network.Kind
	temporary bool
}{
	{regexp.MustCompile(`no space left|cannot run ssh|ssh: not found`), network.Local, false},
	{regexp.MustCompile(`authentication failed|could not read (username|password)|(permission|access) denied|permission to |marked as read only|host key verification failed`), network.NotAllowed, false},
	{regexp.MustCompile(`not found|does not appear to be a git repository|does not exist|could not be found`), network.NotFound, false},
	{regexp.MustCompile(`not our ref|unadvertised object|couldn't find remote ref|declined|gh0\d\d`), network.Invalid, false},
	{regexp.MustCompile(`connection (reset|closed)|empty reply|early eof|rpc failed|unexpected disconnect|remote end hung up|transfer closed|internal server error|error in commit_refs`), network.Unreachable, true},
	{regexp.MustCompile(`unable to access|could not resolve|connect to host|timed out|could not read from remote`), network.Unreachable, false},
}

// Explain returns the failure that the error of a command that talks to a server stands for. What it does not know is Invalid.
func Explain(err error) *network.Error {
	if !errors.As(err, new(*exec.ExitError)) {
		return network.Errorf(network.Local, "%v", err)
	}
	// The user's url.insteadOf may have put a token into the URL.
	failure := network.Errorf(network.Invalid, "%s", urlUser.ReplaceAllString(err.Error(), "://"))
	if match := httpStatus.FindStringSubmatch(failure.Reason); match != nil {
		code, _ := strconv.Atoi(match[1])
		failure.Kind, failure.Temporary = network.Status(code).Kind, network.Status(code).Temporary
		return failure
	}
	words := strings.ToLower(quotedURL.ReplaceAllString(failure.Reason, "URL"))
	for _, known := range failures {
		if known.words.MatchString(words) {
			failure.Kind, failure.Temporary = known.kind, known.temporary
			break
		}
	}
	return failure
}
