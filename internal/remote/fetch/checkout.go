package fetch

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/files/tarball"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// deepestSubmodule is the depth at which Flux's Git stops.
const deepestSubmodule = 10

func (f *Fetcher) checkout(ctx context.Context, remote gitRemote, target gitTarget, submodules bool) (Artifact, error) {
	entry := cache.Key("checkout", remote.url, target.commit, strconv.FormatBool(submodules))
	dir, err := f.entry(ctx, entry, func(dir string) error {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		c := checkout{f, f.newBudget(), submodules}
		if err := c.write(ctx, remote, target, dir, 0); err != nil {
			return err
		}
		return removeStrayLinks(dir)
	})
	artifact := Artifact{Path: dir, Digest: hashName(target.commit) + ":" + target.commit}
	artifact.Revision = artifact.Digest
	if parts := strings.SplitN(target.ref, "/", 3); len(parts) == 3 {
		artifact.Version, artifact.Revision = parts[2], parts[2]+"@"+artifact.Digest
	}
	return artifact, err
}

// checkout writes a commit's files. It fetches submodules itself, so that their URLs are checked and their files counted.
type checkout struct {
	fetcher    *Fetcher
	budget     *tarball.Budget
	submodules bool
}

func (c checkout) write(ctx context.Context, remote gitRemote, target gitTarget, dir string, depth int) error {
	repository, err := c.fetcher.newGitDir(ctx, remote, target.commit)
	if err != nil {
		return err
	}
	defer repository.remove()
	if err := repository.fetch(ctx, target); err != nil {
		return err
	}
	entries, err := repository.Tree(ctx, target.commit)
	if err != nil {
		return err
	}
	for _, entry := range entries { // They are counted before any is written.
		if entry.IsSubmodule() {
			continue
		}
		if err := c.budget.Add(entry.Path, entry.Size); err != nil {
			return err
		}
	}
	if err := repository.CheckOut(ctx, target.commit, dir); err != nil || !c.submodules {
		return err
	}
	submodules, err := repository.Submodules(ctx, entries)
	if err != nil {
		return err
	}
	for _, module := range submodules {
		if depth >= deepestSubmodule {
			return network.Errorf(network.Invalid, "its submodules are nested more than %d deep", deepestSubmodule)
		}
		if module.Name == "" {
			continue
		}
		subRemote, err := remote.submodule(module.URL)
		if err := cmp.Or(err, checkInside(dir, module.Path)); err != nil {
			return network.About("the submodule "+strconv.Quote(module.Path)+" of "+remote.subject, err)
		}
		if err := c.write(ctx, subRemote, gitTarget{commit: module.Commit}, filepath.Join(dir, module.Path), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// checkInside fails if a link leads name out of dir, as one can on a file system that ignores case.
func checkInside(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	_, err = root.Stat(name)
	return err
}

// removeStrayLinks keeps a repository from showing this machine's files to whoever reads the checkout.
func removeStrayLinks(dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 && checkInside(dir, name) != nil {
			return os.Remove(filepath.Join(dir, name))
		}
		return err
	})
}
