package outdir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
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
}

// Plan is what it takes to bring a folder up to date.
type Plan struct {
	// Steps are sorted by name. Without any, the folder is up to date.
	Steps []Step
	// Files is the whole output, also what is up to date.
	Files []File

	// dir is empty for a folder that is not on disk.
	dir  string
	read func(name string) ([]byte, error)
	// existing has every file and folder that is there now, but for .git and what it holds.
	existing map[string]fs.FileMode
	hasGit   bool
	// leftovers are the stages of runs that were killed.
	leftovers []string
}

// Compare reads dir, which need not exist, and writes nothing. What an earlier
// run wrote into one of the folders in keep is not stale.
func Compare(dir string, files []File, keep []string) (*Plan, error) {
	p := &Plan{Files: files, dir: dir, existing: map[string]fs.FileMode{}}
	p.read = func(name string) ([]byte, error) { return os.ReadFile(p.path(name)) }
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, errors.New("it is a file, and the output is a folder")
	default:
		if err := p.survey(os.DirFS(dir)); err != nil {
			return nil, err
		}
	}
	return p.addSteps(keep)
}

// CompareFS is Compare for a folder that is not on disk, such as one on a
// branch. The caller carries the steps out: Apply cannot.
func CompareFS(folder fs.FS, files []File, keep []string) (*Plan, error) {
	p := &Plan{Files: files, existing: map[string]fs.FileMode{}}
	p.read = func(name string) ([]byte, error) { return fs.ReadFile(folder, name) }
	if err := p.survey(folder); err != nil {
		return nil, err
	}
	return p.addSteps(keep)
}

func (p *Plan) addSteps(keep []string) (*Plan, error) {
	files := p.Files
	old, err := p.readList()
	if err != nil {
		return nil, err
	}
	wanted := listOf(slices.Concat(files, p.kept(old, keep)))
	stale := p.removeStale(old, wanted)
	if old.Version == 0 || !slices.Equal(old.Files, wanted.Files) || !slices.Equal(old.Secret, wanted.Secret) {
		data, err := wanted.encode()
		if err != nil {
			return nil, err
		}
		files = append(slices.Clip(files), File{Name: ListName, Data: data})
	}
	seen := map[string]bool{}
	for _, file := range files {
		if seen[file.Name] || !filepath.IsLocal(file.Name) {
			return nil, fmt.Errorf("%s cannot be written: two files have that name, or it leads out of the folder", file.Name)
		}
		seen[file.Name] = true
		file.Secret = file.Secret || has(old.Secret, file.Name)
		if err := errors.Join(p.checkRoom(file.Name, stale), p.compare(file)); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(p.Steps, func(a, b Step) int { return strings.Compare(a.Name, b.Name) })
	return p, nil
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

func (p *Plan) readList() (list, error) {
	if !p.isFile(ListName) {
		return list{}, nil
	}
	data, err := p.read(ListName)
	if err != nil {
		return list{}, err
	}
	return decodeList(data)
}

func (p *Plan) kept(old list, folders []string) []File {
	var files []File
	for _, name := range old.Files {
		if p.isFile(name) && slices.Contains(folders, path.Dir(name)) {
			files = append(files, File{Name: name, Secret: has(old.Secret, name)})
		}
	}
	return files
}

// removeStale trusts only names that the survey met, since anyone may edit the list.
func (p *Plan) removeStale(old, wanted list) map[string]bool {
	stale := map[string]bool{}
	for _, name := range old.Files {
		if p.isFile(name) && !has(wanted.Files, name) && name != ListName && !stale[name] {
			stale[name] = true
			data, _ := p.read(name) // A file that cannot be read can still be removed.
			p.Steps = append(p.Steps, Step{Action: Remove, File: File{Name: name, Secret: has(old.Secret, name)}, Old: data})
		}
	}
	return stale
}

func (p *Plan) compare(file File) error {
	if !p.isFile(file.Name) {
		p.Steps = append(p.Steps, Step{Action: Add, File: file})
		return nil
	}
	old, err := p.read(file.Name)
	sameMode := runtime.GOOS == "windows" || file.Executable == (p.existing[file.Name]&0o100 != 0)
	if err == nil && (!bytes.Equal(old, file.Data) || !sameMode) {
		p.Steps = append(p.Steps, Step{Action: Update, File: file, Old: old})
	}
	return err
}
