package outdir

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Apply carries the plan out. If it fails, the folder is as it was.
//
// It builds the new folder beside the old and swaps the two, so that even a
// kill leaves one or the other. A folder that cannot be swapped (a mount
// point, a Git work tree, the working directory) has its files moved in one by
// one, after all have been written. Only SIGKILL stops that halfway, and leaves
// each file old or new.
func (p *Plan) Apply() error {
	if p.dir == "" {
		return errors.New("the folder is not on disk")
	}
	for _, name := range p.leftovers {
		if err := os.RemoveAll(p.path(name)); err != nil {
			return err
		}
	}
	removeLeftovers(filepath.Dir(p.dir))
	if len(p.Steps) == 0 {
		return nil
	}
	if len(p.existing) == 0 {
		return p.create()
	}
	if !p.hasGit && !p.holdsWorkingDirectory() && p.stage(filepath.Dir(p.dir), p.swap) == nil {
		return nil
	}
	return p.stage(p.dir, p.moveIn)
}

func (p *Plan) holdsWorkingDirectory() bool {
	dir, dirErr := os.Stat(p.dir)
	working, err := os.Getwd()
	for ; err == nil && dirErr == nil && working != filepath.Dir(working); working = filepath.Dir(working) {
		if info, err := os.Stat(working); err == nil && os.SameFile(info, dir) {
			return true
		}
	}
	return false
}

// stage writes the new and changed files into a fresh folder in parent, and calls finish to put them in place.
func (p *Plan) stage(parent string, finish func(stage string) error) error {
	stage := filepath.Join(parent, stagePrefix+rand.Text())
	if err := os.Mkdir(stage, 0o777); err != nil {
		return err
	}
	release, _ := claim(stage)
	defer release()
	for _, step := range p.Steps {
		if step.Action == Remove {
			continue
		}
		if err := write(filepath.Join(stage, filepath.FromSlash(step.Name)), step.File); err != nil {
			return errors.Join(err, os.RemoveAll(stage))
		}
	}
	return finish(stage)
}

func write(target string, file File) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if file.Executable {
		mode = 0o777
	}
	// O_EXCL catches two names that differ only in case, on a system that ignores case.
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = out.Write(file.Data)
	return errors.Join(err, out.Close())
}

func (p *Plan) create() error {
	parent := filepath.Dir(p.dir)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	return p.stage(parent, func(stage string) error {
		if err := os.Rename(stage, p.dir); err != nil {
			return errors.Join(err, os.RemoveAll(stage))
		}
		return nil
	})
}

func (p *Plan) swap(stage string) error {
	// After the exchange this is the old folder. Failing to remove it harms nothing.
	defer func() { _ = os.RemoveAll(stage) }()
	if err := p.linkUntouched(stage); err != nil {
		return err
	}
	return exchange(stage, p.dir)
}

// linkUntouched puts into stage all that the plan leaves alone.
func (p *Plan) linkUntouched(stage string) error {
	touched, emptied := map[string]bool{}, map[string]bool{}
	for _, step := range p.Steps {
		touched[step.Name] = true
		for folder := path.Dir(step.Name); step.Action == Remove && folder != "."; folder = path.Dir(folder) {
			emptied[folder] = true
		}
	}
	names := slices.Sorted(maps.Keys(p.existing))
	for _, name := range names {
		target := filepath.Join(stage, filepath.FromSlash(name))
		var err error
		switch {
		case touched[name], emptied[name]:
		case p.existing[name].IsDir():
			err = os.MkdirAll(target, 0o777)
		default:
			if err = os.MkdirAll(filepath.Dir(target), 0o777); err == nil {
				err = os.Link(p.path(name), target)
			}
		}
		if err != nil {
			return err
		}
	}
	for _, name := range slices.Backward(names) {
		if mode := p.existing[name]; mode.IsDir() && !touched[name] {
			if err := os.Chmod(filepath.Join(stage, filepath.FromSlash(name)), mode); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
