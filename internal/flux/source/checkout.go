package source

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/fluxcd/pkg/sourceignore"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/memo"
)

// Packing is the part of a source's spec that decides which files of a checkout its artifact has.
type Packing struct {
	Ignore         string
	SparseCheckout []string
	// OmitsSubmodules is set for a GitRepository that is known to have no recurseSubmodules.
	OmitsSubmodules bool
	// IsDone is set for the unpacked files of an artifact, to which no rule of Flux's applies any more.
	IsDone bool
	// GitIgnored has the files of the user's checkout that never reach Flux. It is nil for what was fetched.
	GitIgnored *tree.GitIgnored
}

// checkout is a folder on disk. Its files are looked at only when they are asked for.
type checkout struct {
	dir string
	Packing
	ofGit, byDefault tree.Ignore
	// hasPatterns reports whether the user has any pattern, which turns the default ones off.
	hasPatterns func() bool

	folders memo.Map[string, folder]
	// entries has what was found under each name, since every build asks for its bases and components again.
	entries memo.Map[string, entry]
}

type entry struct {
	File
	// target is its path without links.
	target string
	err    error
}

// folder is a folder without links in its path.
type folder struct {
	tree.Folder
	// all has the patterns of .sourceignore, then those of spec.ignore.
	all tree.Ignore
}

// Open returns the source that source-controller would pack from a folder.
func Open(dir string, packing Packing) (*Source, error) {
	c := &checkout{dir: tree.Resolve(dir), Packing: packing}
	c.ofGit, c.byDefault = patternsOf(c.dir, sourceignore.ExcludeVCS), patternsOf(c.dir, defaultExclusions)
	c.hasPatterns = sync.OnceValue(func() bool { return !c.folder(c.dir).all.IsEmpty() || c.hasPatternsBelow() })
	_, err := os.ReadDir(c.dir)
	return &Source{checkout: c}, err
}

const defaultExclusions = sourceignore.ExcludeExt + "," + sourceignore.ExcludeCI + "," + sourceignore.ExcludeExtra

func patternsOf(dir, list string) tree.Ignore {
	return tree.Ignore{}.With(strings.ReplaceAll(list, ",", "\n"), dir)
}

var usuallyLeft = patternsOf("top", defaultExclusions)

// IsUsuallyLeft reports whether a file is one that Flux packs only if the user has patterns of their own.
func IsUsuallyLeft(name string) bool { return usuallyLeft.Matches("top/"+name, false) }

func (c *checkout) path(name string) string { return filepath.Join(c.dir, filepath.FromSlash(name)) }

func (c *checkout) hasPatternsBelow() (found bool) {
	// A folder that cannot be read is reported by whoever needs its files.
	_ = filepath.WalkDir(c.dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case found:
			return fs.SkipAll
		case err == nil && entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case err == nil && entry.Name() == sourceignore.IgnoreFile:
			found = !c.folder(filepath.Dir(path)).Ignore.IsEmpty()
		}
		return nil
	})
	return found
}

func (c *checkout) folder(path string) folder {
	return c.folders.Get(path, func() (f folder) {
		if path != c.dir {
			f = c.folder(filepath.Dir(path))
		}
		f.Folder, _ = f.Enter(path) // If the folder cannot be read, reading its files says so.
		f.all = f.Ignore.With(c.Ignore, c.dir)
		return f
	})
}

func (c *checkout) entry(name string) entry {
	return c.entries.Get(name, func() (e entry) {
		written := c.path(name)
		info, err := os.Lstat(written)
		if parent := path.Dir(name); parent != name && fs.ValidPath(name) && (err != nil || info.IsDir() || info.Mode().IsRegular()) {
			e.target = filepath.Join(c.entry(parent).target, path.Base(name))
		} else {
			e.target = tree.Resolve(written)
			info, err = os.Stat(written)
		}
		e.File, e.err = c.describe(name, e.target, info, err)
		return e
	})
}

// describe returns the File for a name, given its path without links and the result of a stat.
func (c *checkout) describe(name, target string, info fs.FileInfo, err error) (File, error) {
	written := c.path(name)
	file := File{File: outdir.File{Name: tree.Shorten(c.dir, target)}, Path: written}
	if err == nil {
		file.IsDir, file.Size, file.Executable = info.IsDir(), int(info.Size()), info.Mode()&0o100 != 0
	}
	if name != "." && !c.IsDone {
		file.Left = c.whyLeft(name, file.IsDir, target != written)
	}
	isIgnored, gitErr := c.GitIgnored.Has(written, target)
	if isIgnored {
		file.Left = IgnoredByGit
	}
	submodule := c.folder(c.path(path.Dir(name))).Submodule(written)
	switch {
	case gitErr != nil:
		return file, gitErr
	case !tree.Within(c.dir, target):
		return file, ErrOutside
	case submodule != "" && file.Left == "" && !tree.IsCheckedOut(submodule):
		return file, &SubmoduleError{submodule}
	case err == nil && !file.IsDir && !info.Mode().IsRegular(), errors.Is(err, syscall.ENOTDIR):
		return file, fs.ErrNotExist
	}
	return file, err
}

func (c *checkout) whyLeft(name string, isDir, isLink bool) Reason {
	switch reason := c.byPattern(name, isDir); {
	case !c.isSparse(name, isDir):
		return NotSparse
	case reason != "":
		return reason
	case isLink:
		return Link
	case c.OmitsSubmodules && c.folder(c.path(path.Dir(name))).Submodule(c.path(name)) != "":
		return InSubmodule
	}
	return ""
}

func (c *checkout) byPattern(name string, isDir bool) Reason {
	written, f := c.path(name), c.folder(c.path(path.Dir(name)))
	switch {
	case f.all.Matches(written, isDir) && f.Ignore.Matches(written, isDir):
		return InSourceignore
	case f.all.Matches(written, isDir):
		return InSpecIgnore
	case c.ofGit.Matches(written, isDir):
		return OfGit
	case c.byDefault.Matches(written, isDir) && !c.hasPatterns():
		return ByDefault
	}
	return ""
}

// isSparse reports whether a sparse checkout has a name. Flux's Git library goes by the start of the path, and not by whole folders.
func (c *checkout) isSparse(name string, isDir bool) bool {
	return len(c.SparseCheckout) == 0 || slices.ContainsFunc(c.SparseCheckout, func(dir string) bool {
		dir = strings.TrimPrefix(dir, "./")
		return strings.HasPrefix(name, dir) || isDir && strings.HasPrefix(dir, name+"/")
	})
}
