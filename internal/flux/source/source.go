// Package source has the files of a Flux source, as its artifact would hold them.
//
// Names are clean, slash-separated paths from the top of the artifact, which is ".".
package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/files/tree"
)

// Source is a checkout, files that were put together, or both. It is safe for concurrent use once it is made.
type Source struct {
	checkout *checkout
	// added lies over the checkout, and children has the names in each of its folders.
	added    map[string]File
	children map[string][]string
	// trace may be nil.
	trace *Trace
}

// File is a file or a folder of a source.
type File struct {
	// Its Name has no symbolic link in it. Its Data is nil for a file that is on disk.
	outdir.File
	// Path is where it is on disk. For a file with Data, it is the file that it was made from.
	Path  string
	Size  int
	IsDir bool
	// Left, if set, is why the artifact lacks this file, though the checkout has it.
	Left Reason
}

// Read returns the content of a file.
func (f File) Read() ([]byte, error) {
	if f.Data != nil {
		return f.Data, nil
	}
	return os.ReadFile(f.Path)
}

// WithData returns f with other content.
func (f File) WithData(data []byte) File {
	f.Data, f.Size = append([]byte{}, data...), len(data)
	return f
}

// ErrOutside is the error for a name that a symbolic link leads out of the checkout.
var ErrOutside = errors.New("it lies outside the source")

// SubmoduleError is the error for a name in a Git submodule that is not checked out.
type SubmoduleError struct{ Path string }

func (e *SubmoduleError) Error() string {
	return "the Git submodule " + filepath.Base(e.Path) + " is not checked out; run `git submodule update --init --recursive`"
}

// Empty returns a source to which files can be added.
func Empty() *Source {
	return &Source{added: map[string]File{".": {File: outdir.File{Name: "."}, IsDir: true}}, children: map[string][]string{}}
}

// Dir returns the folder of the checkout, or "" if there is none.
func (s *Source) Dir() string {
	if s.checkout == nil {
		return ""
	}
	return s.checkout.dir
}

// Extended returns a source with the checkout of s, to which files can be added.
func (s *Source) Extended() *Source {
	extended := Empty()
	extended.checkout, extended.trace = s.checkout, s.trace
	return extended
}

// Add puts a file under a name, in place of any that has it. It fails if a file and a folder would share a name.
func (s *Source) Add(name string, file File) error {
	old, exists := s.added[name]
	if exists && old.IsDir != file.IsDir {
		return fmt.Errorf("%s would be both a file and a folder", name)
	}
	if !exists {
		if err := s.Add(path.Dir(name), File{IsDir: true}); err != nil {
			return err
		}
		s.children[path.Dir(name)] = append(s.children[path.Dir(name)], name)
	}
	file.Name = name
	s.added[name] = file
	return nil
}

// Stat returns a file or a folder. Its error is ErrOutside, a *SubmoduleError, a *tree.GitError, or one of the system.
func (s *Source) Stat(name string) (File, error) {
	s.trace.note(name, false)
	if file, ok := s.added[name]; ok {
		return file, nil
	}
	if s.checkout == nil {
		return File{}, fs.ErrNotExist
	}
	e := s.checkout.entry(name)
	return e.File, e.err
}

// List returns the sorted names of what a folder holds.
func (s *Source) List(folder string) ([]string, error) {
	s.trace.note(folder, true)
	names := slices.Clone(s.children[folder])
	if s.checkout != nil {
		entries, err := os.ReadDir(s.checkout.path(folder))
		if err != nil && names == nil {
			return nil, err
		}
		for _, entry := range entries {
			names = append(names, path.Join(folder, entry.Name()))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Clean returns the name for a path in a Flux object. As in Flux, a path cannot climb above the top.
func Clean(written string) string { return cmp.Or(path.Clean("/" + written)[1:], ".") }

// Include adds the files at or below a name in another source, as spec.include does. s must have a checkout.
func (s *Source) Include(other *Source, from, to string) error {
	// source-controller renames the folder, which fails unless the name is free.
	if file, err := s.Stat(to); err == nil && file.Left != IgnoredByGit {
		return fmt.Errorf("%s exists already", to)
	}
	found := false
	for file, err := range other.Files(from) {
		name := path.Join(to, Below(from, file.Name))
		if err == nil && s.checkout.byPattern(name, false) == "" {
			err = s.Add(name, file)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		found = true
	}
	if !found {
		return fmt.Errorf("the other source has no %s", from)
	}
	return nil
}

// Below returns a name from a folder that is or holds it.
func Below(folder, name string) string {
	if name == folder {
		return "."
	}
	return strings.TrimPrefix(name, folder+"/")
}

// Files yields the files that the artifact has at or below a name, sorted.
// With an error, the file has only its name.
func (s *Source) Files(name string) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		s.walk(name, func(file File, err error) bool { return file.Left != "" || yield(file, err) })
	}
}

// AllFiles is like Files, but also yields the files that the artifact leaves out, unless it leaves out their folder.
func (s *Source) AllFiles(name string) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) { s.walk(name, yield) }
}

func (s *Source) walk(name string, yield func(File, error) bool) bool {
	file, err := s.Stat(name)
	var children []string
	if err == nil && file.IsDir && file.Left == "" {
		children, err = s.List(name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, ErrOutside), err != nil && file.Left != "":
		return true
	case err != nil:
		return yield(File{File: outdir.File{Name: name}}, err)
	case !file.IsDir:
		file.Name = name
		return yield(file, nil)
	}
	return !slices.ContainsFunc(children, func(child string) bool { return !s.walk(child, yield) })
}

// Added counts the files and folders that were added.
func (s *Source) Added() int { return len(s.added) }

// Reason says why source-controller does not pack a file. It follows the file's name in a sentence.
type Reason string

// The reasons.
const (
	InSourceignore Reason = "is listed in .sourceignore"
	InSpecIgnore   Reason = "is listed in spec.ignore of its source"
	IgnoredByGit   Reason = tree.IgnoredByGit
	NotSparse      Reason = "lies outside spec.sparseCheckout of its source"
	OfGit          Reason = "belongs to Git"
	ByDefault      Reason = "is of a sort that Flux leaves out by default"
	ByGenerator    Reason = "is of a sort that an ArtifactGenerator always leaves out"
	Link           Reason = "is a symbolic link, or lies behind one"
	InSubmodule    Reason = "lies in a Git submodule, and its source has no recurseSubmodules"
)

// IsChosen reports whether the user has excluded the file on purpose.
func (r Reason) IsChosen() bool {
	return r == InSourceignore || r == InSpecIgnore || r == IgnoredByGit || r == NotSparse
}

// Fix says how to get the file into the artifact.
func (r Reason) Fix() string {
	switch r {
	case InSourceignore, InSpecIgnore:
		return "remove it from there or from here"
	case IgnoredByGit:
		return tree.IgnoredByGitFix
	case NotSparse:
		return "add its folder there"
	case ByDefault:
		return "write a .sourceignore or spec.ignore with any pattern, which replaces the defaults"
	case Link:
		return "name its target in a kustomization, or replace it by a copy"
	case InSubmodule:
		return "set spec.recurseSubmodules in the GitRepository"
	default:
		return "rename it"
	}
}
