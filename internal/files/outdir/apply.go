package outdir

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Apply brings the folder up to date. If it fails or is cancelled, the
// folder is as it was. Another run may have written since the plan was made, so
// it compares again under the lock, and Steps are then what it did.
//
// It writes the new folder beside the old and swaps the two, so that even a
// kill leaves one or the other. A folder that cannot be swapped (a mount
// point, a Git work tree, the working directory) has its files moved in one by
// one, after all have been written. Cancelling does not stop that; a kill
// leaves each file old or new.
func (p *Plan) Apply(ctx context.Context) error {
	if p.dir == "" {
		return errors.New("the folder is not on disk")
	}
	parent := filepath.Dir(p.dir)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	lock, err := acquire(ctx, p.dir)
	if err != nil {
		return err
	}
	defer lock.release()
	if err := p.compareWithDisk(); err != nil {
		return err
	}
	if lock.ownsParent {
		removeStages(parent)
	}
	removeStages(p.dir)
	return p.hideNames(p.applySteps(ctx))
}

func (p *Plan) applySteps(ctx context.Context) error {
	if len(p.Steps) == 0 {
		return nil
	}
	parent := filepath.Dir(p.dir)
	if !p.exists(".") {
		return p.stage(ctx, parent, p.create)
	}
	readOnly := p.readOnlyFolders()
	if err := p.checkWritable(readOnly); err != nil {
		return err
	}
	// After a swap the old folder is removed, which a read-only folder in it would prevent.
	if !p.hasGit && len(readOnly) == 0 && !p.holdsWorkingDirectory() {
		err := p.stage(ctx, parent, p.swap)
		if err == nil {
			return nil
		}
	}
	return p.stage(ctx, p.dir, p.moveIn)
}

// removeStages removes what killed runs left in a folder. That harms nothing, so neither does a failure.
func removeStages(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), stagePrefix) {
			_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
}

func (p *Plan) holdsWorkingDirectory() bool {
	working, err := os.Getwd()
	for ; err == nil && working != filepath.Dir(working); working = filepath.Dir(working) {
		if isSameFolder(working, p.dir) {
			return true
		}
	}
	return false
}

// stage writes the new and changed files into a fresh folder in parent, and
// calls finish to put them in place and remove that folder.
func (p *Plan) stage(ctx context.Context, parent string, finish func(stage string) error) error {
	stage := filepath.Join(parent, stagePrefix+rand.Text())
	if err := os.Mkdir(stage, 0o777); err != nil {
		return err
	}
	for _, step := range p.Steps {
		err := ctx.Err()
		if err == nil && step.Action != Remove {
			err = write(filepath.Join(stage, filepath.FromSlash(step.Name)), step.File)
		}
		if err != nil {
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

func (p *Plan) create(stage string) error {
	return errors.Join(os.Rename(stage, p.dir), os.RemoveAll(stage))
}

// swap completes the stage, and exchanges it with the folder.
func (p *Plan) swap(stage string) error {
	// After the exchange this is the old folder. Failing to remove it harms nothing.
	defer func() { _ = os.RemoveAll(stage) }()
	if err := p.linkUntouched(stage); err != nil {
		return err
	}
	return exchange(stage, p.dir)
}

// linkUntouched hard-links into stage all that the plan leaves alone, and gives the folders their old modes.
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
			err = os.MkdirAll(filepath.Dir(target), 0o777)
			if err == nil {
				err = os.Link(p.path(name), target)
			}
		}
		if err != nil {
			return err
		}
	}
	for _, name := range slices.Backward(names) {
		if mode := p.existing[name]; mode.IsDir() && !touched[name] {
			err := os.Chmod(filepath.Join(stage, filepath.FromSlash(name)), mode)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
