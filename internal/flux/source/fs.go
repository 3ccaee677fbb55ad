package source

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"time"
)

// FS returns the files that the artifact has, for code that takes a file system.
func (s *Source) FS() fs.FS { return artifactFS{s} }

type artifactFS struct{ source *Source }

func (a artifactFS) Stat(name string) (fs.FileInfo, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrInvalid}
	}
	file, err := a.source.Stat(name)
	if file.Left != "" || errors.Is(err, ErrOutside) || errors.Is(err, fs.ErrNotExist) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	return info{file}, nil
}

func (a artifactFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if _, err := a.Stat(name); err != nil {
		return nil, err
	}
	names, err := a.source.List(name)
	var entries []fs.DirEntry
	for _, child := range names {
		found, statErr := a.Stat(child)
		if statErr == nil {
			entries = append(entries, fs.FileInfoToDirEntry(found))
		} else if !errors.Is(statErr, fs.ErrNotExist) {
			err = cmp.Or(err, statErr)
		}
	}
	return entries, err
}

func (a artifactFS) Open(name string) (fs.File, error) {
	found, err := a.Stat(name)
	if err != nil {
		return nil, err
	}
	file, _ := found.(info)
	if file.Data == nil && !file.File.IsDir {
		return os.Open(file.Path)
	}
	return opened{bytes.NewReader(file.Data), file}, nil
}

type opened struct {
	io.Reader
	file info
}

func (o opened) Stat() (fs.FileInfo, error) { return o.file, nil }
func (opened) Close() error                 { return nil }

type info struct{ File }

func (i info) Name() string     { return path.Base(i.File.Name) }
func (i info) Size() int64      { return int64(i.File.Size) }
func (i info) IsDir() bool      { return i.File.IsDir }
func (info) ModTime() time.Time { return time.Time{} }
func (info) Sys() any           { return nil }

func (i info) Mode() fs.FileMode {
	if i.File.IsDir {
		return fs.ModeDir | 0o555
	}
	return 0o444
}
