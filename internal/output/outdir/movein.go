package outdir

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
)

// moveIn renames files into the folder, and renames them back if one fails.
func (p *Plan) moveIn(stage string) (err error) {
	defer holdSignals()()
	type rename struct{ from, to string }
	var done []rename
	move := func(from, to string) error {
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		err := os.Rename(from, to)
		if err == nil {
			done = append(done, rename{from, to})
		}
		return err
	}

	// Stale files go first, since a new folder may take the name of one.
	steps := slices.Clone(p.Steps)
	slices.SortStableFunc(steps, func(a, b Step) int { return order(a) - order(b) })
	for i, step := range steps {
		target, backup := p.path(step.Name), filepath.Join(stage, stagePrefix+strconv.Itoa(i))
		// With a link as its backup, a file is replaced in one step and is never missing.
		if step.Action == Update && os.Link(target, backup) == nil {
			done = append(done, rename{target, backup})
			if err = os.Rename(filepath.Join(stage, filepath.FromSlash(step.Name)), target); err == nil {
				continue
			}
		} else if _, statErr := os.Lstat(target); statErr == nil {
			err = move(target, backup)
		}
		if err == nil && step.Action != Remove {
			err = move(filepath.Join(stage, filepath.FromSlash(step.Name)), target)
		}
		if err != nil {
			for _, r := range slices.Backward(done) {
				if undoErr := os.Rename(r.to, r.from); undoErr != nil {
					return errors.Join(err, undoErr) // The stage holds old files, so it stays.
				}
			}
			break
		}
	}
	if err == nil {
		p.removeEmptied()
	}
	return errors.Join(err, os.RemoveAll(stage))
}

func order(step Step) int {
	if step.Action == Remove {
		return 0
	}
	return 1
}

func (p *Plan) removeEmptied() {
	for _, step := range p.Steps {
		for folder := path.Dir(step.Name); step.Action == Remove && folder != "."; folder = path.Dir(folder) {
			// The name may be that of a new file by now. Removing a folder fails unless it is empty.
			if info, err := os.Lstat(p.path(folder)); err != nil || !info.IsDir() || os.Remove(p.path(folder)) != nil {
				break
			}
		}
	}
}
