package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// walk reads one folder that the user named.
type walk struct {
	*reader
	top, root string
	ignored   *GitIgnored
	// open holds the folders that are being read, to catch a link to one of them.
	open    []string
	folders int
}

func newWalk(r *reader, top string) *walk { return &walk{reader: r, top: top, root: Resolve(top)} }

func (w *walk) run() {
	outer, err := above(w.root)
	if err != nil {
		w.faults.Unreadable(w.top, err)
		return
	}
	if w.GitIgnored != nil {
		w.ignored = w.GitIgnored(w.root)
	}
	if isIgnored, _ := w.ignored.Has(w.root); isIgnored { // The walk reports a failure of Git.
		w.faults.Error(fault.In(w.top), rules.Unreadable, "each file in this folder "+IgnoredByGit, "name the files, or track them with `git add --force`")
	}
	first := len(w.entries)
	w.folder(w.top, w.root, w.root, outer)
	for _, entry := range w.entries[first:] {
		w.checkReferences(entry)
	}
}

// checkReferences adds a fault for each file that a kustomization names and the walk has skipped because Git ignores it.
func (w *walk) checkReferences(entry Entry) {
	if !layout.IsKustomizationFile(entry.Path) {
		return
	}
	for _, root := range yamledit.Roots(yamledit.Decode(entry.Text), DocumentLimits(w.Limits)) {
		for _, reference := range layout.References(root) {
			path := filepath.Join(filepath.Dir(entry.Path), reference.Path)
			_, err := os.Stat(path)
			if isIgnored, _ := w.ignored.Has(Resolve(path)); isIgnored && err == nil { // The walk has reported a failure of Git.
				w.faults.Error(fault.At(entry.Path, reference.Node.Position()), rules.BuildPath,
					filepath.ToSlash(path)+" "+IgnoredByGit+", so Flux does not get it", IgnoredByGitFix)
			}
		}
	}
}

// folder reads path, which lies at logical inside the root and is really at resolved.
func (w *walk) folder(path, logical, resolved string, outer Folder) {
	// Links can multiply folders as aliases multiply nodes.
	w.folders++
	if w.folders > w.Limits.Files && !w.isFull {
		w.faults, w.isFull = append(w.faults, w.Limits.Check(filepath.ToSlash(path), 0, w.folders, 0)...), true
	}
	children, err := os.ReadDir(path)
	if err == nil {
		outer, err = outer.Enter(logical)
	}
	if err != nil {
		w.faults.Unreadable(path, err)
		return
	}
	if len(children) == 0 && outer.Submodule(logical) == logical {
		NotCheckedOut(&w.faults, fault.In(path), filepath.ToSlash(path))
	}
	w.open = append(w.open, resolved)
	defer func() { w.open = w.open[:len(w.open)-1] }()

	for _, child := range children {
		name := child.Name()
		childPath, childLogical, target := filepath.Join(path, name), filepath.Join(logical, name), filepath.Join(resolved, name)
		if w.isFull || name == ".git" || outdir.IsOwnName(name) || outer.Ignore.Matches(childLogical, child.IsDir()) {
			continue
		}
		info, err := os.Stat(childPath)
		isLink, own := child.Type()&fs.ModeSymlink != 0, target
		if isLink {
			target = Resolve(childPath)
		}
		switch isIgnored, gitErr := w.ignored.Has(own, target); {
		case gitErr != nil:
			w.faults.Unreadable(path, gitErr)
			return
		case isIgnored, slices.Contains(w.omitted, target), isLink && !w.mayFollow(childPath, target, err):
		case err != nil:
			w.faults.Unreadable(childPath, err)
		case info.IsDir():
			w.folder(childPath, childLogical, target, outer)
		case info.Mode().IsRegular():
			within, _ := filepath.Rel(w.top, childPath) // It was joined from top.
			w.addFile(childPath, info, Handling(w.Include, w.Exclude, within, childPath))
		default:
			w.faults.Warn(fault.In(childPath), rules.Unreadable, "this is not a regular file, and is skipped", "")
		}
	}
}

func (w *walk) mayFollow(path, target string, statErr error) bool {
	switch {
	case statErr != nil && !errors.Is(statErr, fs.ErrPermission):
		w.faults.Warn(fault.In(path), rules.Link, "the link leads nowhere, and is skipped", "remove it, or restore its target")
	case !Within(w.root, target):
		w.faults.Error(fault.In(path), rules.Link, "the link leads out of "+filepath.ToSlash(w.top),
			"name a folder that holds both ends, or list the link in .sourceignore")
	case slices.Contains(w.open, target):
		w.faults.Warn(fault.In(path), rules.Link, "the link leads to a folder that holds it, and is skipped", "remove it")
	default:
		return true
	}
	return false
}
