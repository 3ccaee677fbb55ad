package job

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/input/config"
	"github.com/flux-transform/flux-transform/internal/input/tree"
)

// withPaths changes each path of a job: by own those of the manifests and the output, and by other those of what is read beside them.
func withPaths(s config.Settings, own, other func(string) string) config.Settings {
	each := func(paths []string, change func(string) string) (changed []string) {
		for _, path := range paths {
			changed = append(changed, change(path))
		}
		return changed
	}
	s.Path, s.Omit = each(s.Path, own), each(s.Omit, own)
	s.Root, s.KustomizationFile, s.Output = own(s.Root), own(s.KustomizationFile), own(s.Output)
	s.Objects, s.Schema = each(s.Objects, other), each(s.Schema, other)
	s.Source, s.Layers = maps.Clone(s.Source), slices.Clone(s.Layers)
	for name, dir := range s.Source {
		s.Source[name] = other(dir)
	}
	for i := range s.Layers {
		files := slices.Clone(s.Layers[i].Files)
		for j := range files {
			files[j].Path = other(files[j].Path)
		}
		s.Layers[i].Files = files
	}
	return s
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
