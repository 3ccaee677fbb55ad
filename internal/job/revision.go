package job

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/remote/git"
)

// Selection records how a call chose its jobs, so that the same choice can be made in another commit.
type Selection struct {
	// Jobs are those of the work tree.
	Jobs []config.Settings
	// Config is the path of the config file, which need not exist.
	Config string
	// UsesTargets is set unless the call names its own input. Without Targets, it takes all.
	UsesTargets bool
	Targets     []string
	Assignments []config.Assignment
}

// Inputs returns the files and folders that a job starts from.
func Inputs(settings config.Settings) []string {
	if len(settings.Path) == 0 {
		return []string{settings.KustomizationFile}
	}
	paths := slices.Clone(settings.Path)
	if settings.Builds() && !filepath.IsAbs(paths[0]) && !Exists(paths[0]) {
		paths[0] = filepath.Join(settings.Root, paths[0])
	}
	return paths
}

// Exists reports whether a path names a file, a folder or a link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Revision runs jobs on the files of a commit. Jobs and results name files as the work tree does.
type Revision struct {
	*git.Snapshot
	repository git.Runner
}

// OpenRevision copies the files of a commit. The repository's Dir must be the top of its work tree. The caller must close the
// result.
func OpenRevision(ctx context.Context, repository git.Runner, revision string, fetch git.Fetcher) (*Revision, error) {
	snapshot, err := repository.Snapshot(ctx, revision, fetch)
	if err != nil {
		return nil, err
	}
	return &Revision{snapshot, repository}, nil
}

// Jobs returns what a selection gives with the commit's own config file. If it has none, they are those of the work tree.
func (v *Revision) Jobs(ctx context.Context, selection Selection) ([]config.Settings, fault.List, error) {
	path := v.Locate(ctx, selection.Config)
	if !Exists(path) && selection.UsesTargets {
		return selection.Jobs, nil, nil
	}
	file, faults := LoadConfig(path, false)
	if faults != nil {
		for i := range faults {
			v.rename(&faults[i].File)
		}
		return nil, faults, nil
	}
	jobs, _ := file.Select(nil) // The commit may have no targets yet, or not those that the call names.
	if !selection.UsesTargets {
		jobs, _ = Jobs(file, nil, selection.Jobs[0].Mode, selection.Jobs[0].Path)
	} else if len(selection.Targets) > 0 {
		jobs = slices.DeleteFunc(jobs, func(s config.Settings) bool { return !slices.Contains(selection.Targets, s.Name) })
	}
	for i := range jobs {
		jobs[i] = jobs[i].WithPaths(v.inWorkTree)
	}
	jobs, err := Assign(jobs, selection.Assignments)
	return jobs, nil, err
}

// Run runs a job on the commit's files.
func (v *Revision) Run(ctx context.Context, request Request) *Result {
	return v.With(ctx, request, Run)
}

// With calls work with a request for the commit's files, and gives the files in the result their names in the work tree.
func (v *Revision) With(ctx context.Context, request Request, work func(context.Context, Request) *Result) *Result {
	settings := request.Settings
	if len(settings.Path) > 0 {
		request.Settings.Path = Inputs(settings)
	}
	request.Settings, request.workDir = v.settingsInCommit(ctx, request.Settings), v.Path(tree.Resolve("."))
	request.Settings.JudgedLater = true // The user's globs match only once the files have their names back.
	result := work(ctx, request)

	for i := range result.Diagnostics {
		v.rename(&result.Diagnostics[i].File)
	}
	for i := range result.Outputs {
		v.rename(&result.Outputs[i].Name)
	}
	for i := range result.Changes {
		v.rename(&result.Changes[i].File)
	}
	for i := range result.Images {
		v.rename(&result.Images[i].File)
	}
	result.Settings, result.Diagnostics = settings, settings.Judge(result.Diagnostics, nil)
	return result
}

// rename gives a file of the commit its name in the work tree, with slashes.
func (v *Revision) rename(name *string) { *name = filepath.ToSlash(v.inWorkTree(*name)) }

// settingsInCommit points a job at the commit's files.
func (v *Revision) settingsInCommit(ctx context.Context, s config.Settings) config.Settings {
	moved, own := s.WithPaths(func(path string) string { return v.Locate(ctx, path) }), s.WithPaths(v.InCommit)
	// The manifests and the output are the commit's alone, even if Git does not track those of the work tree.
	moved.Path, moved.Root, moved.KustomizationFile, moved.Output, moved.Omit = own.Path, own.Root, own.KustomizationFile, own.Output, own.Omit
	moved.CacheDir = s.CacheDir
	return moved
}

// InCommit returns where the commit has a path of the work tree. One outside the repository stays as it is.
func (v *Revision) InCommit(path string) string {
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

// Locate returns where the commit has a path. A file that Git does not track, such as an ignored file of secrets, stays in the
// work tree.
func (v *Revision) Locate(ctx context.Context, path string) string {
	moved := v.InCommit(path)
	if moved == path || Exists(moved) || !Exists(path) {
		return moved
	}
	original, _ := v.Original(moved)
	tracked, err := v.repository.WithEnv("GIT_LITERAL_PATHSPECS=1").List(ctx, "ls-files", "-z", "--", original)
	if err == nil && len(tracked) == 0 {
		return path
	}
	return moved
}

// inWorkTree undoes InCommit. It gives a path from the working directory.
func (v *Revision) inWorkTree(path string) string {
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
