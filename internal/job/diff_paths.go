package job

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/files/tree"
)

// withPaths changes each path of a job: those of the config file's settings, and those that are worked out from it.
func withPaths(s config.Settings, change func(string) string) config.Settings {
	s = s.WithPaths(change)
	s.Omit, s.Layers = slices.Clone(s.Omit), slices.Clone(s.Layers)
	for i, path := range s.Omit {
		s.Omit[i] = change(path)
	}
	for i := range s.Layers {
		files := slices.Clone(s.Layers[i].Files)
		for j := range files {
			files[j].Path = change(files[j].Path)
		}
		s.Layers[i].Files = files
	}
	return s
}

// settingsInCommit points a job at the commit's files.
func (v *Revision) settingsInCommit(ctx context.Context, s config.Settings) config.Settings {
	moved, own := withPaths(s, func(path string) string { return v.beside(ctx, path) }), withPaths(s, v.inCommit)
	// The manifests and the output are the commit's alone, even if Git does not track those of the work tree.
	moved.Path, moved.Root, moved.KustomizationFile, moved.Output, moved.Omit = own.Path, own.Root, own.KustomizationFile, own.Output, own.Omit
	moved.CacheDir = s.CacheDir
	return moved
}

// inCommit returns where the commit has a path of the work tree. One outside the repository stays as it is.
func (v *Revision) inCommit(path string) string {
	if path == "" || path == tree.Stdin {
		return path
	}
	full := path
	if !filepath.IsAbs(path) {
		full = filepath.Join(tree.Resolve("."), path)
	}
	// A link inside the repository is not resolved here, since the commit has its own.
	for _, candidate := range []string{full, tree.Resolve(path)} {
		if tree.Within(v.repository.Dir, candidate) {
			return v.Path(candidate)
		}
	}
	return path
}

// beside is inCommit, but takes what was never in Git, such as an ignored file of secrets, from the work tree.
func (v *Revision) beside(ctx context.Context, path string) string {
	moved := v.inCommit(path)
	if moved == path || exists(moved) || !exists(path) {
		return moved
	}
	original, _ := v.Original(moved)
	tracked, err := v.repository.WithEnv("GIT_LITERAL_PATHSPECS=1").List(ctx, "ls-files", "-z", "--", original)
	if err == nil && len(tracked) == 0 {
		return path
	}
	return moved
}

// original undoes inCommit. It gives a path from the working directory.
func (v *Revision) original(path string) string {
	if path == "" {
		return ""
	}
	original, ok := v.Original(path)
	if !ok && !filepath.IsAbs(path) { // The temporary folder may lie in the working directory.
		original, ok = v.Original(filepath.Join(tree.Resolve("."), path))
	}
	if !ok {
		return path
	}
	if relative, err := filepath.Rel(tree.Resolve("."), original); err == nil {
		return relative
	}
	return original
}
