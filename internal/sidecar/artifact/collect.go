package artifact

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// Collect removes an owner's archives but those to keep, once they have been unwanted for the retention time.
func (s *Store) Collect(owner Owner, keep ...string) error {
	entries, err := os.ReadDir(s.path(owner.folder()))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		name, now := path.Join(owner.folder(), entry.Name()), time.Now()
		if slices.Contains(keep, name) {
			err = errors.Join(err, os.Chtimes(s.path(name), now, now))
		} else if info, infoErr := entry.Info(); infoErr == nil && now.Sub(info.ModTime()) >= s.Retention {
			err = errors.Join(err, os.Remove(s.path(name)))
		}
	}
	return err
}

// Owners lists all who have a folder.
func (s *Store) Owners() []Owner {
	var owners []Owner
	folders, _ := fs.Glob(os.DirFS(s.Dir), topFolder+"/*/*/*") // The pattern is valid.
	for _, folder := range folders {
		parts := strings.Split(folder, "/")
		owners = append(owners, Owner{parts[1], parts[2], parts[3]})
	}
	return owners
}

// Remove removes all archives of an owner; without a UID, of every owner that has had its name.
func (s *Store) Remove(owner Owner) error { return os.RemoveAll(s.path(owner.folder())) }
