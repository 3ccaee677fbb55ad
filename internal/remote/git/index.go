package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// Index is the index of a commit that Git is making. Its Dir is the top of the work tree.
type Index struct{ Runner }

// IndexOfCommit returns the index that Git has named to a hook, or nil if the environment is not that of a commit.
func IndexOfCommit(ctx context.Context, environ []string) (*Index, error) {
	r := Runner{Environ: environ}
	if slices.Equal(r.Without("GIT_INDEX_FILE").Environ, environ) {
		return nil, nil
	}
	places, err := r.Run(ctx, "rev-parse", "--absolute-git-dir", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	gitDir, top, _ := strings.Cut(places, "\n")
	r.Dir = r.topOf(ctx, gitDir, filepath.Clean(top))
	// A relative name of the index counts from the top, where Git starts a hook.
	return &Index{r.WithEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+r.Dir)}, nil
}

// topOf corrects Git's guess. Once GIT_DIR is set, as in a linked work tree, Git takes any folder that a hook changes to for the top.
func (r Runner) topOf(ctx context.Context, gitDir, guess string) string {
	for folder := guess; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if !IsTop(folder) {
			continue
		}
		if own, err := WorkTree(folder, r.Environ).Run(ctx, "rev-parse", "--absolute-git-dir"); err == nil && own == gitDir {
			return folder
		}
	}
	return guess
}

// IsWorkTree reports whether the work tree is known to have just the files of the index, besides ignored ones.
func (i *Index) IsWorkTree(ctx context.Context) (bool, error) {
	entries, err := i.List(ctx, "ls-files", "-z", "-v", "--stage", "--modified", "--others", "--exclude-standard")
	// H marks an entry that is checked out and watched. A change inside a submodule, of mode 160000, is not listed.
	mayDiffer := func(entry string) bool {
		return !strings.HasPrefix(entry, "H ") || strings.HasPrefix(entry, "H 160000")
	}
	return IsTop(i.Dir) && !slices.ContainsFunc(entries, mayDiffer), err
}

// Unstaged returns the absolute paths in a folder at which the work tree differs from the index, ignored files too.
func (i *Index) Unstaged(ctx context.Context, folder string) ([]string, error) {
	names, err := i.WithEnv("GIT_LITERAL_PATHSPECS=1").List(ctx, "ls-files", "-z", "--modified", "--others", "--", folder)
	for n, name := range names {
		names[n] = filepath.Join(i.Dir, name)
	}
	return names, err
}
