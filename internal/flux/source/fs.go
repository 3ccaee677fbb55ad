package source

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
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
	header := tar.Header{Name: file.Name, Size: int64(file.Size), Mode: 0o444}
	if file.IsDir {
		header.Typeflag, header.Mode = tar.TypeDir, 0o555
	}
	return header.FileInfo(), nil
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
	file, _ := a.source.Stat(name) // It has just been found.
	if file.Data == nil && !file.IsDir {
		return os.Open(file.Path)
	}
	return opened{io.NopCloser(bytes.NewReader(file.Data)), found}, nil
}

// opened is a folder, or a file in memory.
type opened struct {
	io.ReadCloser
	info fs.FileInfo
}

func (o opened) Stat() (fs.FileInfo, error) { return o.info, nil }
