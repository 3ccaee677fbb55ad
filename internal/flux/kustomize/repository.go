package kustomize

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	securefs "github.com/fluxcd/pkg/kustomize/filesys"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// Options say what builds may read.
type Options struct {
	// AllowRemote lets kustomize fetch what a kustomization names by URL.
	AllowRemote bool
	// Omit lists files and folders that a folder without a kustomization does not take in.
	Omit []string
	// Output is the folder that the result will replace, so no build may read from it.
	Output string
	// Base is the folder that files are named from. The default is the working directory.
	Base   string
	Limits transform.Limits
}

// Repository is a folder that builds read from, and never write to or leave.
// It reads each file once. It is not safe for concurrent use.
type Repository struct {
	root    string
	options Options
	disk    filesys.FileSystem
	sources map[string]*source
	ignores map[string]tree.Ignore
	// resolved has paths without their symbolic links.
	resolved map[string]string
	base     string
	bytes    int
}

// Open returns the repository whose top is root.
func Open(root string, options Options) (*Repository, error) {
	r := &Repository{
		root: tree.Resolve(root), base: tree.Resolve(options.Base), options: options,
		sources: map[string]*source{}, ignores: map[string]tree.Ignore{}, resolved: map[string]string{},
	}
	r.options.Limits, r.options.Omit = options.Limits.WithDefaults(), nil
	for _, path := range options.Omit {
		r.options.Omit = append(r.options.Omit, tree.Resolve(path))
	}
	if options.Output != "" {
		r.options.Output = tree.Resolve(options.Output)
	}
	secure := securefs.MakeFsOnDiskSecure
	if options.AllowRemote {
		secure = securefs.MakeFsOnDiskSecureBuild
	}
	if _, err := os.ReadDir(r.root); err != nil {
		return nil, err
	}
	var err error
	r.disk, err = secure(r.root)
	return r, err
}

// Path returns where a path of the repository, such as a Flux Kustomization's, is on disk.
// As in Flux, a path cannot climb above the top.
func (r *Repository) Path(within string) string {
	return filepath.Join(r.root, filepath.Clean(string(filepath.Separator)+filepath.FromSlash(within)))
}

// isIgnored reports whether .sourceignore keeps a path out of what Flux gets.
func (r *Repository) isIgnored(path string, isFolder bool) bool {
	return tree.Within(r.root, path) && path != r.root && r.ignoreIn(filepath.Dir(path)).Matches(path, isFolder)
}

func (r *Repository) ignoreIn(folder string) tree.Ignore {
	ignore, ok := r.ignores[folder]
	if !ok {
		if folder != r.root {
			ignore = r.ignoreIn(filepath.Dir(folder))
		}
		ignore, _ = ignore.Enter(folder) // If the folder cannot be read, reading its files says so.
		r.ignores[folder] = ignore
	}
	return ignore
}

// holds reports whether a clean, absolute path lies inside the root, wherever its links lead.
func (r *Repository) holds(path string) bool { return tree.Within(r.root, r.resolve(path)) }

// resolve is tree.Resolve, but looks at each folder only once.
func (r *Repository) resolve(path string) string {
	resolved, ok := r.resolved[path]
	if !ok {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeType&^fs.ModeDir == 0 && filepath.Dir(path) != path {
			resolved = filepath.Join(r.resolve(filepath.Dir(path)), filepath.Base(path))
		} else {
			resolved = tree.Resolve(path)
		}
		r.resolved[path] = resolved
	}
	return resolved
}

func (r *Repository) isOmitted(path string) bool { return slices.Contains(r.options.Omit, path) }

// read returns a file by its absolute path. It fails with fs.ErrNotExist, or adds a fault.
func (r *Repository) read(path string, faults *fault.List) (*source, error) {
	if known, ok := r.sources[path]; ok {
		return known, nil
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || r.isIgnored(path, false) {
		return nil, fs.ErrNotExist
	}
	name := r.Name(path)
	if tooLarge := r.options.Limits.Check(name, int(info.Size()), len(r.sources)+1, r.bytes+int(info.Size())); tooLarge != nil {
		*faults = append(*faults, tooLarge...)
		return nil, tooLarge[0]
	}
	read := r.disk.ReadFile // It refuses all outside the root but a fetched base.
	if r.holds(path) {
		read = os.ReadFile
	}
	data, err := read(path)
	if err != nil {
		faults.Unreadable(name, err)
		return nil, err
	}
	r.bytes += len(data)
	r.sources[path] = newSource(name, data, tree.DocumentLimits(r.options.Limits))
	return r.sources[path], nil
}

// Name returns an absolute path as the user would type it: from the base folder, if it is below that.
func (r *Repository) Name(path string) string { return tree.Shorten(r.base, path) }
