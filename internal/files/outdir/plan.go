package outdir

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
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

// compareWithDisk works the steps out anew.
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
