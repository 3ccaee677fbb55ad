package git

import (
	"cmp"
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
	// Lacking lists the submodules that are empty, since their commits are missing. Each Path is absolute, and in the work tree.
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

// add writes the files of one repository and its submodules. Its work tree is, or would be, r.Dir.
func (s *Snapshot) add(ctx context.Context, r Runner, gitDir, revision string) error {
	original, dir := r.Dir, s.Path(r.Dir)
	private, err := os.MkdirTemp(s.scratch, "index-")
	if err := cmp.Or(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	r.Dir = dir
	r = r.WithEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+dir)
	source, commit, err := s.find(ctx, r, revision)
	if err != nil {
		return err
	}
	if err := source.WithEnv("GIT_INDEX_FILE="+filepath.Join(private, "index")).CheckOut(ctx, commit, dir); err != nil {
		return err
	}
	entries, err := source.Tree(ctx, commit)
	if err != nil {
		return err
	}
	submodules, _ := source.Submodules(ctx, entries) // One that is checked out needs no name.
	for _, submodule := range submodules {
		submodule.Path = filepath.Join(original, submodule.Path)
		r.Dir, err = submodule.Path, ErrNoCommit
		if own := gitDirOf(submodule, gitDir); own != "" {
			err = s.add(ctx, r, own, submodule.Commit)
		}
		if errors.Is(err, ErrNoCommit) {
			s.Lacking = append(s.Lacking, submodule)
		} else if err != nil {
			return err
		}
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

// gitDirOf returns the repository of a submodule, or "". One that has since been moved or removed is still kept by its parent, under its name.
func gitDirOf(submodule Submodule, parentGitDir string) string {
	kept, own := filepath.Join(parentGitDir, "modules", submodule.Name), filepath.Join(submodule.Path, ".git")
	if _, err := os.Stat(kept); err == nil && filepath.IsLocal(submodule.Name) {
		return kept
	}
	if _, err := os.Stat(own); err == nil {
		return own
	}
	return ""
}
