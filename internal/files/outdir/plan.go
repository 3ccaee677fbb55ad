// Package outdir brings an output folder up to date, all at once or not at all.
//
// It removes only files that an earlier run wrote, which it knows from a list
// that it keeps in the folder. It never follows a symbolic link inside it.
// Runs on the same folder take turns.
package outdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// File is one file of the output.
type File struct {
	// Name is a slash-separated path within the folder.
	Name       string
	Data       []byte
	Executable bool
	// Secret keeps the content out of diffs.
	Secret bool
	// NamedAfterObject is set if Name is made from Data, and so may hold its secret.
	NamedAfterObject bool
}

// Action is what happens to a file.
type Action string

// The actions.
const (
	Add    Action = "add"
	Update Action = "update"
	Remove Action = "remove"
)

// Step is one difference between the folder and the output.
type Step struct {
	Action Action
	File
	// Old is the content in the folder.
	Old []byte
	// ReplacesForeign is set if the step destroys a file or link that no earlier run wrote.
	ReplacesForeign bool
}

// Plan is what it takes to bring a folder up to date.
type Plan struct {
	// Steps are sorted by name. Without any, the folder is up to date.
	Steps []Step
	// Files is the whole output, also what is up to date.
	Files []File

	// dir is empty for a folder that is not on disk.
	dir  string
	keep []string
	read func(name string) ([]byte, error)
	// existing has every file and folder that is there now, except .git and stages.
	existing map[string]fs.FileMode
	hasGit   bool
}

// Compare reads dir, which need not exist, once no other run is writing
// it. What an earlier run wrote into one of the folders in keep is not stale.
func Compare(ctx context.Context, dir string, files []File, keep []string) (*Plan, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	lock, err := acquire(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer lock.release()
	p := &Plan{Files: files, dir: dir, keep: keep}
	if err := p.compareWithDisk(); err != nil {
		return nil, err
	}
	return p, nil
}

// CompareFS is Compare for a folder that is not on disk, such as one on a
// branch. The caller carries the steps out: Apply cannot.
func CompareFS(folder fs.FS, files []File, keep []string) (*Plan, error) {
	p := &Plan{Files: files, keep: keep, existing: map[string]fs.FileMode{}}
	p.read = func(name string) ([]byte, error) { return fs.ReadFile(folder, name) }
	if err := p.survey(folder); err != nil {
		return nil, p.hideNames(err)
	}
	if err := p.addSteps(); err != nil {
		return nil, p.hideNames(err)
	}
	return p, nil
}

// compareWithDisk reads the folder and computes the steps again.
func (p *Plan) compareWithDisk() error {
	p.Steps, p.existing, p.hasGit = nil, map[string]fs.FileMode{}, false
	p.read = func(name string) ([]byte, error) { return os.ReadFile(p.path(name)) }
	info, err := os.Stat(p.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	case err != nil:
	case !info.IsDir():
		err = errors.New("it is a file, and the output is a folder")
	default:
		err = p.survey(os.DirFS(p.dir))
	}
	if err == nil {
		err = p.addSteps()
	}
	return p.hideNames(err)
}

// StepsIn returns the steps with a slash-separated path before their names.
func (p *Plan) StepsIn(dir string) []Step {
	steps := slices.Clone(p.Steps)
	for i := range steps {
		steps[i].Name = path.Join(dir, steps[i].Name)
	}
	return steps
}

// Owns reports whether a name is that of a file of the output, or of their list.
func (p *Plan) Owns(name string) bool {
	return name == ListName || slices.ContainsFunc(p.Files, func(file File) bool { return file.Name == name })
}

func (p *Plan) isFile(name string) bool { return p.exists(name) && p.existing[name].IsRegular() }

func (p *Plan) path(name string) string { return filepath.Join(p.dir, filepath.FromSlash(name)) }

func (p *Plan) exists(name string) bool {
	_, ok := p.existing[name]
	return ok
}

// survey records what the folder holds.
func (p *Plan) survey(folder fs.FS) error {
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if strings.HasPrefix(name, stagePrefix) && entry.IsDir() {
			return fs.SkipDir
		}
		if entry.Name() == ".git" {
			p.hasGit = true
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			p.existing[name] = info.Mode()
		}
		return err
	})
}

// checkRoom fails if something that is not ours stands where a file or its folders must go.
func (p *Plan) checkRoom(name string, stale map[string]bool) error {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if p.exists(folder) && !p.existing[folder].IsDir() && !stale[folder] {
			return fmt.Errorf("%s must become a folder, and is a file or link that flux-transform did not write; move it away", folder)
		}
	}
	if !p.existing[name].IsDir() {
		return nil
	}
	for other, mode := range p.existing {
		if strings.HasPrefix(other, name+"/") && !mode.IsDir() && !stale[other] {
			return fmt.Errorf("%s must become a file, and holds %s, which flux-transform did not write; move it away", name, other)
		}
	}
	return nil
}

func (p *Plan) readOnlyFolders() map[string]bool {
	readOnly := map[string]bool{}
	for name, mode := range p.existing {
		if mode.IsDir() && isReadOnly(p.path(name), mode) {
			readOnly[name] = true
		}
	}
	return readOnly
}

// checkWritable fails if a step lies in a read-only folder, at any depth.
func (p *Plan) checkWritable(readOnly map[string]bool) error {
	if readOnly["."] {
		return errors.New("the folder is read-only")
	}
	for _, step := range p.Steps {
		for folder := path.Dir(step.Name); folder != "."; folder = path.Dir(folder) {
			if readOnly[folder] {
				return fmt.Errorf("its folder %s is read-only", folder)
			}
		}
	}
	return nil
}
