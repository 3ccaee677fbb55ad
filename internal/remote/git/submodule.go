package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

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
