package outdir

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
)

// moveIn renames the staged files into the folder. If one fails, it puts the old ones back.
func (p *Plan) moveIn(stage string) error {
	var steps, writes []Step
	for _, step := range p.Steps {
		if step.Action == Remove {
			steps = append(steps, step)
		} else {
			writes = append(writes, step)
		}
	}
	var done renames
	// Stale files go first, since a new folder may take the name of one.
	for i, step := range append(steps, writes...) {
		target := p.path(step.Name)
		err := done.backUp(target, filepath.Join(stage, stagePrefix+strconv.Itoa(i)), step.Action)
		if err == nil && step.Action != Remove {
			err = done.move(filepath.Join(stage, filepath.FromSlash(step.Name)), target)
		}
		if err != nil {
			return errors.Join(err, done.undo(stage))
		}
	}
	for _, step := range steps {
		p.removeEmptied(path.Dir(step.Name))
	}
	return os.RemoveAll(stage)
}

// renames records what was moved, so that it can be moved back.
type renames []rename

type rename struct{ from, to string }

func (r *renames) move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	err := os.Rename(from, to)
	if err == nil {
		*r = append(*r, rename{from, to})
	}
	return err
}

// backUp keeps what is at target, if anything. A file that is updated gets a
// hard link where possible, so that it is never missing from the folder.
func (r *renames) backUp(target, backup string, action Action) error {
	if action == Update {
		err := os.Link(target, backup)
		if err == nil {
			*r = append(*r, rename{target, backup})
			return nil
		}
	}
	_, err := os.Lstat(target)
	if err == nil {
		return r.move(target, backup)
	}
	return nil
}

// undo moves everything back and removes the stage. If it fails, the stage stays, since it holds old files.
func (r renames) undo(stage string) error {
	for _, done := range slices.Backward(r) {
		if err := os.Rename(done.to, done.from); err != nil {
			return err
		}
	}
	return os.RemoveAll(stage)
}

// removeEmptied removes a folder and its parents, as far as they are empty.
func (p *Plan) removeEmptied(folder string) {
	for ; folder != "."; folder = path.Dir(folder) {
		info, err := os.Lstat(p.path(folder))
		if err != nil || !info.IsDir() { // A new file may have taken the name.
			return
		}
		if err := os.Remove(p.path(folder)); err != nil {
			return
		}
	}
}
