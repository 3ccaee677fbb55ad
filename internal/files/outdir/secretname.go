package outdir

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
)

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
