package git

import (
	"context"
	"os"
	"path/filepath"
)

// IsTop reports whether a folder is the top of a work tree. That of a Snapshot is none, since it has no repository.
func IsTop(folder string) bool {
	info, err := os.Stat(filepath.Join(folder, ".git"))
	if err == nil && info.IsDir() {
		_, err = os.Stat(filepath.Join(folder, ".git", "objects"))
	}
	return err == nil
}

// WorkTree returns a runner for the work tree whose top is an absolute path. It drops
// the variables that Git gives to a hook, since they may describe another repository.
func WorkTree(top string, environ []string) Runner {
	r := Runner{Dir: top, Environ: environ}
	for _, name := range []string{"GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_LITERAL_PATHSPECS"} {
		r = r.Without(name)
	}
	// Git would not find the repository by itself in a container, whose user does not own it.
	r = r.WithEnv("GIT_DIR="+filepath.Join(top, ".git"), "GIT_WORK_TREE="+top)
	return r.WithConfig(Setting{"core.fsmonitor", "false"}) // It would start a program.
}

// Ignored returns the files and folders that Git ignores and does not track, from the top
// of the work tree. A folder that holds only such files is listed too, and ends with a slash.
func (r Runner) Ignored(ctx context.Context) ([]string, error) {
	return r.List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
}

// Ignores reports whether a pattern matches a path, or a folder above it, and Git tracks nothing there.
func (r Runner) Ignores(ctx context.Context, path string) (bool, error) {
	_, yes, err := r.Ask(ctx, "check-ignore", "--quiet", "--", path)
	return yes, err
}
