package fetch

import (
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
	dir, err := f.cache.entry(ctx, entry, f.checkFiles, func(dir string) error {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		c := checkout{f, f.newBudget(), submodules}
		if err := c.write(ctx, remote, target, dir, 0); err != nil {
			return err
		}
		return removeStrayLinks(dir)
	})
	artifact := Artifact{Dir: dir, Digest: hashName(target.commit) + ":" + target.commit}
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
	commits, err := c.measure(ctx, repository, target.commit)
	if err != nil {
		return err
	}
	repository.runner = repository.runner.WithEnv("GIT_WORK_TREE=" + dir)
	if _, err := repository.run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", target.commit); err != nil {
		return err
	}
	if !c.submodules || len(commits) == 0 {
		return nil
	}
	if depth >= deepestSubmodule {
		return network.Errorf(network.Invalid, "its submodules are nested more than %d deep", deepestSubmodule)
	}
	declared, err := readSubmodules(ctx, repository, dir)
	if err != nil {
		return err
	}
	for _, module := range declared {
		if commits[module.path] == "" {
			continue
		}
		subRemote, err := remote.submodule(module.url)
		if err == nil {
			err = checkInside(dir, module.path)
		}
		if err != nil {
			return network.About("the submodule "+strconv.Quote(module.path)+" of "+remote.subject, err)
		}
		if err := c.write(ctx, subRemote, gitTarget{commit: commits[module.path]}, filepath.Join(dir, module.path), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// measure counts a commit's files before any is written, and returns the commit of each submodule by its path.
func (c checkout) measure(ctx context.Context, repository *gitDir, commit string) (map[string]string, error) {
	list, err := repository.run(ctx, "ls-tree", "-r", "-l", "-z", commit)
	if err != nil {
		return nil, err
	}
	commits := map[string]string{}
	for record := range strings.SplitSeq(list, "\x00") {
		about, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about) // Mode, type, hash and size.
		if len(fields) != 4 {
			continue
		}
		if fields[1] == "commit" {
			commits[name] = fields[2]
			continue
		}
		size, _ := strconv.ParseInt(fields[3], 10, 64)
		if err := c.budget.Add(name, size); err != nil {
			return nil, withKind(err)
		}
	}
	return commits, nil
}

type submodule struct{ path, url string }

func readSubmodules(ctx context.Context, repository *gitDir, dir string) ([]submodule, error) {
	file := filepath.Join(dir, ".gitmodules")
	if info, _ := os.Lstat(file); info == nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	list, err := repository.run(ctx, "config", "--no-includes", "--file", file, "--list", "-z")
	var names []string
	settings := map[string]string{}
	for record := range strings.SplitSeq(list, "\x00") {
		setting, value, _ := strings.Cut(record, "\n")
		if name, ok := strings.CutSuffix(setting, ".path"); ok {
			names = append(names, name)
		}
		settings[setting] = value
	}
	var modules []submodule
	for _, name := range names {
		modules = append(modules, submodule{settings[name+".path"], settings[name+".url"]})
	}
	return modules, err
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
