package outdir

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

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
