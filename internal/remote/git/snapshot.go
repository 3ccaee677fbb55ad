package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ErrNoCommit is the error for a revision that the repository does not have.
var ErrNoCommit = errors.New("the repository has no such commit")

// Fetcher gets a commit that a repository or one of its submodules lacks, and returns the folder of objects that has it.
type Fetcher func(ctx context.Context, repository Runner, commit string) (objects string, err error)

// Snapshot is the files of a commit in a temporary folder, as a checkout with submodules would have them.
type Snapshot struct {
	// Lacking are the submodules that are empty, since their commits are not at hand.
	Lacking []Submodule

	// scratch stands for the top of the file system, so that a path that leads out of the repository still says where to.
	scratch, volume string
	fetch           Fetcher
}

// Snapshot copies a commit or a tree of the work tree whose top is r.Dir, which must be
// absolute. The repository does not change. fetch may be nil. The caller must close the result.
func (r Runner) Snapshot(ctx context.Context, revision string, fetch Fetcher) (*Snapshot, error) {
	gitDir, err := r.Run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "flux-transform-")
	if err != nil {
		return nil, err
	}
	s := &Snapshot{scratch: scratch, volume: filepath.VolumeName(r.Dir), fetch: fetch}
	resolved, err := filepath.EvalSymlinks(scratch)
	if err == nil {
		s.scratch = resolved
		err = s.add(ctx, r, gitDir, revision)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close removes the files.
func (s *Snapshot) Close() { _ = os.RemoveAll(s.scratch) } // What stays behind is only a copy of the repository.

// Path returns where the snapshot has an absolute path of the work tree.
func (s *Snapshot) Path(original string) string {
	return filepath.Join(s.scratch, "files", strings.TrimPrefix(original, s.volume))
}

// Original undoes Path. It reports false for a path that is not of the snapshot.
func (s *Snapshot) Original(path string) (string, bool) {
	rest, ok := strings.CutPrefix(filepath.FromSlash(path), s.Path(""))
	return s.volume + rest, ok
}

// add writes the files of one repository, whose work tree is or would be r.Dir.
// It does not use git archive, which obeys export-ignore and export-subst, and skips submodules.
func (s *Snapshot) add(ctx context.Context, r Runner, gitDir, revision string) error {
	original, dir := r.Dir, s.Path(r.Dir)
	private, err := os.MkdirTemp(s.scratch, "index-")
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return err
	}
	r.Dir = dir
	r = r.WithEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+dir)
	source, commit, err := s.find(ctx, r, revision)
	if err != nil {
		return err
	}
	source = source.WithEnv("GIT_INDEX_FILE="+filepath.Join(private, "index")).WithConfig(
		// Each of these would write into the repository, start a program or leave files out.
		Setting{"core.splitIndex", "false"}, Setting{"core.fsmonitor", "false"}, Setting{"core.hooksPath", private},
		Setting{"core.sparseCheckout", "false"}, Setting{"submodule.recurse", "false"}, Setting{"core.longPaths", "true"},
	)
	_, err = source.Run(ctx, "read-tree", "--reset", "-u", commit)
	if err != nil {
		return err
	}
	err = s.addSubmodules(ctx, r, source, original, gitDir)
	if err != nil {
		return err
	}
	// The top of a checkout is known by this name.
	return os.Mkdir(filepath.Join(dir, ".git"), 0o700)
}

// find returns a name for the files of a revision, and a runner that can read it.
func (s *Snapshot) find(ctx context.Context, r Runner, revision string) (Runner, string, error) {
	commit, found, err := r.Ask(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{tree}")
	switch {
	case found || err != nil:
		return r, commit, err
	case s.fetch == nil:
		return r, "", ErrNoCommit
	}
	objects, err := s.fetch(ctx, r, revision)
	if err != nil {
		return r, "", fmt.Errorf("%w, and cannot fetch it: %w", ErrNoCommit, err)
	}
	return r.WithEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + objects), revision, nil
}

// Submodule is a submodule at one commit.
type Submodule struct {
	// Path is absolute, and in the work tree.
	Path, Commit string
}

// addSubmodules fills the submodules in the index of parent, whose work tree is root. r has no settings of that index.
func (s *Snapshot) addSubmodules(ctx context.Context, r, parent Runner, root, gitDir string) error {
	entries, err := parent.List(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about) // The mode, the hash and the stage.
		if fields[0] != "160000" {
			continue
		}
		submodule := Submodule{filepath.Join(root, path), fields[1]}
		err := ErrNoCommit
		own := gitDirOf(ctx, parent, submodule.Path, gitDir, path)
		if own != "" {
			r.Dir = submodule.Path
			err = s.add(ctx, r, own, submodule.Commit)
		}
		if errors.Is(err, ErrNoCommit) {
			s.Lacking = append(s.Lacking, submodule)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// gitDirOf returns the repository of a submodule, or "". One that has since
// been moved or removed is still kept by its parent, under the name in .gitmodules.
func gitDirOf(ctx context.Context, parent Runner, folder, parentGitDir, path string) string {
	var candidates []string
	entries, _ := parent.List(ctx, "config", "--null", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`) // The file may be missing.
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if value == path && filepath.IsLocal(name) {
			candidates = append(candidates, filepath.Join(parentGitDir, "modules", name))
		}
	}
	for _, candidate := range append(candidates, filepath.Join(folder, ".git")) {
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
	}
	return ""
}
