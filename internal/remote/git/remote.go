package git

import (
	"context"
	"os"
	"regexp"
	"strings"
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
