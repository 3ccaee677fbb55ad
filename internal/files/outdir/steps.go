package outdir

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// addSteps compares the output and its list with what the survey found.
func (p *Plan) addSteps() error {
	files := p.Files
	old, err := p.readList()
	if err != nil {
		return err
	}
	wanted := listOf(slices.Concat(files, p.kept(old)))
	stale := p.removeStale(old, wanted)
	if old.Version == 0 || !slices.Equal(old.Files, wanted.Files) || !slices.Equal(old.Secret, wanted.Secret) {
		files = append(slices.Clip(files), File{Name: ListName, Data: wanted.encode()})
	}
	seen := map[string]bool{}
	for _, file := range files {
		if seen[file.Name] || !filepath.IsLocal(file.Name) {
			return fmt.Errorf("%s cannot be written: two files have that name, or it leads out of the folder", file.Name)
		}
		seen[file.Name] = true
		file.Secret = file.Secret || has(old.Secret, file.Name)
		if err := errors.Join(p.checkRoom(file.Name, stale), p.compare(file, old)); err != nil {
			return err
		}
	}
	slices.SortFunc(p.Steps, func(a, b Step) int { return strings.Compare(a.Name, b.Name) })
	return nil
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

// kept returns the listed files that stay although the output lacks them.
func (p *Plan) kept(old list) []File {
	var files []File
	for _, name := range old.Files {
		if p.isFile(name) && slices.Contains(p.keep, path.Dir(name)) {
			files = append(files, File{Name: name, Secret: has(old.Secret, name)})
		}
	}
	return files
}

// removeStale adds a step for each listed file that is no longer wanted. Anyone
// may edit the list, so a name counts only if the survey found it in the folder.
func (p *Plan) removeStale(old, wanted list) map[string]bool {
	stale := map[string]bool{}
	for _, name := range old.Files {
		if p.isFile(name) && !has(wanted.Files, name) && name != ListName && !stale[name] {
			stale[name] = true
			data, _ := p.read(name) // A file that cannot be read can still be removed.
			// The list does not say how a file got its name.
			file := File{Name: name, Secret: has(old.Secret, name), NamedAfterObject: true}
			p.Steps = append(p.Steps, Step{Action: Remove, File: file, Old: data})
		}
	}
	return stale
}

func (p *Plan) compare(file File, old list) error {
	isListed := file.Name == ListName || has(old.Files, file.Name)
	if !p.isFile(file.Name) {
		isTaken := p.exists(file.Name) && !p.existing[file.Name].IsDir()
		p.Steps = append(p.Steps, Step{Action: Add, File: file, ReplacesForeign: isTaken})
		return nil
	}
	data, err := p.read(file.Name)
	sameData := bytes.Equal(data, file.Data)
	sameMode := runtime.GOOS == "windows" || file.Executable == (p.existing[file.Name]&0o100 != 0)
	if err == nil && (!sameData || !sameMode) {
		p.Steps = append(p.Steps, Step{Action: Update, File: file, Old: data, ReplacesForeign: !isListed && !sameData})
	}
	return err
}

// Diff returns the step as a unified diff. It names, and does not show, a file
// that is removed, is not text or holds a secret value.
func (s Step) Diff() string {
	name := s.ShownName()
	isText := func(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }
	switch {
	case s.Action == Remove:
		return fmt.Sprintf("%s is stale and would be removed\n", name)
	case path.Base(name) == ListName:
		return fmt.Sprintf("%s, the list of written files, is out of date\n", name)
	case s.Secret:
		return fmt.Sprintf("%s differs; it holds secret values, so its lines are not shown\n", name)
	case !isText(s.Old) || !isText(s.Data):
		return fmt.Sprintf("%s differs, and is not text\n", name)
	case bytes.Equal(s.Old, s.Data):
		return fmt.Sprintf("%s is missing or has the wrong mode\n", name)
	case s.Action == Add:
		return udiff.Unified("/dev/null", name, "", string(s.Data))
	default:
		return udiff.Unified(name, name, string(s.Old), string(s.Data))
	}
}

// objectFileName matches the names that package split makes from a kind, a namespace and a name.
var objectFileName = regexp.MustCompile(`^([a-z0-9-]*)_[a-z0-9._+-]*\.yaml$`)

// ShownName returns the name for a message or a report. If the file holds a
// secret and is named after its object, only the object's kind is shown.
func (f File) ShownName() string {
	if !f.Secret || !f.NamedAfterObject {
		return f.Name
	}
	folder, name := path.Split(f.Name)
	return folder + objectFileName.ReplaceAllString(name, "${1}_(secret).yaml")
}

// hideNames applies ShownName to an error, since those of the system quote paths.
func (p *Plan) hideNames(err error) error {
	if err == nil {
		return nil
	}
	files := slices.Clone(p.Files)
	for _, step := range p.Steps {
		files = append(files, step.File)
	}
	message := err.Error()
	for _, file := range files {
		message = strings.ReplaceAll(message, path.Base(file.Name), path.Base(file.ShownName()))
	}
	if message == err.Error() {
		return err
	}
	return errors.New(message)
}
