// Package artifact moves archives: it downloads and unpacks those of Flux's
// sources, and packs, stores and serves our own.
//
// Its folder may be wiped, filled or damaged at any time. Nothing that is read
// from there is trusted before it has been checked.
package artifact

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
)

const (
	// topFolder starts each path, as the kind does in the paths of source-controller.
	topFolder = "sourcetransform"
	extension = ".tar.gz"
)

// Owner is the object that an archive belongs to. Its UID keeps the archive's path from being guessed.
type Owner struct{ Namespace, Name, UID string }

func (o Owner) folder() string { return path.Join(topFolder, o.Namespace, o.Name, o.UID) }

// Stored is an archive in a Store.
type Stored struct {
	// Path is its slash-separated path in the store, and in its URL.
	Path string
	// Digest is sha256:HEX.
	Digest string
	Size   int64
}

// Store keeps archives in a folder, each under its digest.
type Store struct {
	Dir string
	// Retention is how long an archive outlives its successor, for a download that was about to start.
	Retention time.Duration
}

func (s *Store) path(name string) string { return filepath.Join(s.Dir, filepath.FromSlash(name)) }

// Put packs files. An archive appears whole or not at all.
func (s *Store) Put(owner Owner, files []outdir.File) (Stored, error) {
	folder := s.path(owner.folder())
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return Stored{}, err
	}
	// An owner has one writer at a time, and a fixed name keeps errors alike from try to try.
	file, err := os.OpenFile(filepath.Join(folder, "partial"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return Stored{}, err
	}
	hash := sha256.New()
	buffered := bufio.NewWriter(io.MultiWriter(file, hash))
	err = pack(buffered, files)
	if err == nil {
		err = buffered.Flush()
	}
	size, seekErr := file.Seek(0, io.SeekCurrent)

	sum := hex.EncodeToString(hash.Sum(nil))
	stored := Stored{Path: path.Join(owner.folder(), sum+extension), Digest: "sha256:" + sum, Size: size}
	err = errors.Join(err, seekErr, file.Close())
	if err == nil {
		err = os.Rename(file.Name(), s.path(stored.Path))
	}
	if err != nil {
		return Stored{}, errors.Join(err, os.Remove(file.Name()))
	}
	return stored, nil
}

// Has reports whether an archive is there, and undamaged.
func (s *Store) Has(name string) bool {
	file, err := s.open(name)
	return err == nil && file.Close() == nil
}

// open checks an archive against the digest in its name.
func (s *Store) open(name string) (*os.File, error) {
	if _, ok := ownerOf(name); !ok {
		return nil, os.ErrNotExist
	}
	file, err := os.Open(s.path(name))
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	if err == nil && hex.EncodeToString(hash.Sum(nil))+extension != path.Base(name) {
		err = fmt.Errorf("%s is damaged", name)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// ownerOf returns false for a name that Put cannot have given.
func ownerOf(name string) (Owner, bool) {
	parts := strings.Split(name, "/")
	if len(parts) != 5 || parts[0] != topFolder || path.Clean(name) != name || len(parts[4]) != 2*sha256.Size+len(extension) {
		return Owner{}, false
	}
	return Owner{parts[1], parts[2], parts[3]}, true
}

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

// pack writes files as a tar.gz whose bytes depend on nothing but their names, modes and content.
func pack(to io.Writer, files []outdir.File) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	for _, file := range slices.SortedFunc(slices.Values(files), func(a, b outdir.File) int { return strings.Compare(a.Name, b.Name) }) {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: file.Name, Size: int64(len(file.Data)), Mode: 0o644}
		if file.Executable {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}
