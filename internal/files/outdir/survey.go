package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
)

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
