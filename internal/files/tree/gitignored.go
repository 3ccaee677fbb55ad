package tree

import (
	"context"
	"path/filepath"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/remote/git"
)

// IgnoredByGit follows the name of a file in a message, and IgnoredByGitFix is the fix for a kustomization that names it.
const (
	IgnoredByGit    = "is ignored by Git"
	IgnoredByGitFix = "remove it from here, or if it holds no secret, track it with `git add --force`"
)

// GitIgnored knows the files in a folder that could not be committed: those that Git ignores and does not
// track. Each submodule, and each other checkout inside the folder, has its own rules. The nil value knows
// no such file. It is safe for concurrent use.
type GitIgnored struct {
	environ []string
	named   []string
	folders memo.Map[string, ignoredIn]
}

// ignoredIn is what Git says of the files in one folder.
type ignoredIn struct {
	// paths has the ignored files and folders of the whole checkout.
	paths map[string]bool
	isAll bool
	err   error
}

// GitError says that Git could not tell which files of a checkout it ignores.
type GitError struct{ Cause error }

func (e *GitError) Error() string {
	return "Git must tell which files it ignores, so install it or repair the checkout: " + e.Cause.Error()
}

// NewGitIgnored takes a folder that the user has named, and any others that they have named inside it.
// If a pattern ignores such a folder, or one above it, that is no part of the checkout, and all its files count.
func NewGitIgnored(environ []string, named ...string) *GitIgnored {
	g := &GitIgnored{environ: environ}
	for _, folder := range named {
		g.named = append(g.named, Resolve(folder))
	}
	return g
}

// Has reports whether Git ignores any of the absolute paths, such as a link or its target. Its error is a *GitError.
func (g *GitIgnored) Has(paths ...string) (bool, error) {
	if g == nil {
		return false, nil
	}
	for _, path := range paths {
		folder := filepath.Dir(path)
		if g.leadsToNamed(path) {
			folder = path
		}
		if in := g.in(folder); in.err != nil || in.has(path) {
			return in.err == nil, in.err
		}
	}
	return false, nil
}

func (g *GitIgnored) leadsToNamed(folder string) bool {
	return slices.ContainsFunc(g.named, func(named string) bool { return Within(folder, named) })
}

// has compares composed names, since Git on macOS gives those whatever the disk has.
func (in ignoredIn) has(path string) bool { return in.isAll || in.paths[norm.NFC.String(path)] }

// in returns what Git ignores in a folder. It asks Git only where a checkout or a named folder starts.
func (g *GitIgnored) in(folder string) ignoredIn {
	return g.folders.Get(folder, func() ignoredIn {
		if !Within(g.named[0], folder) {
			return ignoredIn{}
		}
		if folder == g.named[0] {
			return g.ask(folder)
		}
		in := g.in(filepath.Dir(folder))
		in.isAll = in.has(folder)
		if in.isAll && g.leadsToNamed(folder) || !in.isAll && git.IsTop(folder) {
			return g.ask(folder)
		}
		return in
	})
}

// ask asks the checkout that holds a folder, if one does.
func (g *GitIgnored) ask(folder string) ignoredIn {
	folder = Resolve(folder)
	top := GitRoot(folder)
	if top == "" || !git.IsTop(top) {
		return ignoredIn{}
	}
	// Like a read of the disk, these commands are short, and cannot be cancelled.
	ctx, repository := context.Background(), git.WorkTree(top, g.environ)
	names, err := repository.Ignored(ctx)
	in := ignoredIn{paths: map[string]bool{}}
	for _, name := range names {
		path := filepath.Join(top, name)
		in.paths[norm.NFC.String(path)], in.isAll = true, in.isAll || Within(path, folder)
	}
	if in.isAll && folder != top {
		var isOutside bool
		if isOutside, err = repository.Ignores(ctx, folder); isOutside {
			return ignoredIn{}
		}
	}
	if err != nil {
		return ignoredIn{err: &GitError{err}}
	}
	return in
}
