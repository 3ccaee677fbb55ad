// Package tree reads the files and folders that a user names.
package tree

import (
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// The names of standard input: as a path, in messages, and in an output folder.
const (
	Stdin       = "-"
	StdinName   = "<stdin>"
	stdinOutput = "manifests.yaml"
)

// Entry is one file that was read.
type Entry struct {
	// Name is its path in an output folder.
	Name string
	// Path is where it was read, with slashes.
	Path       string
	Text       string
	Executable bool
	Handling   transform.Handling
}

// Options say what to read.
type Options struct {
	// Include and Exclude are patterns as in .gitignore. A file that they rule out is only copied.
	Include, Exclude []string
	// Omit lists files and folders that a walk passes over.
	Omit []string
	// GitIgnored, if set, returns what a walk passes over in a folder because Git ignores it.
	GitIgnored func(folder string) *GitIgnored
	Limits     transform.Limits
	Stdin      io.Reader
}

type reader struct {
	Options
	// base is the deepest folder that holds every input.
	base    string
	omitted []string
	seen    map[string]bool
	entries []Entry
	bytes   int
	// isFull is set once a limit on the whole tree is reached.
	isFull bool
	faults fault.List
}

// Read reads each path in turn, and a folder's files in lexical order.
func Read(paths []string, options Options) ([]Entry, fault.List) {
	r := &reader{Options: options, base: commonFolder(paths), seen: map[string]bool{}}
	r.Limits = r.Limits.WithDefaults()
	for _, path := range options.Omit {
		r.omitted = append(r.omitted, Resolve(path))
	}
	for _, path := range paths {
		if path == Stdin {
			r.add(Entry{Name: stdinOutput, Path: StdinName, Handling: transform.Force}, options.Stdin)
			continue
		}
		switch info, err := os.Stat(path); {
		case err != nil:
			r.faults.Unreadable(path, err)
		case info.IsDir():
			newWalk(r, filepath.Clean(path)).run()
		default:
			r.addFile(filepath.Clean(path), info, transform.Force)
		}
	}
	return r.entries, r.faults
}

func (r *reader) addFile(path string, info fs.FileInfo, handling transform.Handling) {
	output, err := filepath.Rel(r.base, absolute(path))
	if err != nil {
		r.faults.Unreadable(path, err)
		return
	}
	if faults := r.Limits.Check(filepath.ToSlash(path), int(info.Size()), 0, 0); faults != nil {
		r.faults = append(r.faults, faults...)
		return
	}
	file, err := os.Open(path)
	if err != nil {
		r.faults.Unreadable(path, err)
		return
	}
	defer file.Close()
	r.add(Entry{Name: filepath.ToSlash(output), Path: filepath.ToSlash(path), Executable: info.Mode()&0o100 != 0, Handling: handling}, file)
}

func (r *reader) add(entry Entry, content io.Reader) {
	// Inputs may overlap.
	identity := entry.Name
	if entry.Path == StdinName {
		identity = Stdin + "/"
	}
	if r.seen[identity] || r.isFull {
		return
	}
	r.seen[identity] = true

	var ok bool
	if entry.Text, ok = ReadAll(entry.Path, content, r.Limits, &r.faults); !ok {
		return
	}
	r.bytes += len(entry.Text)
	if faults := r.Limits.Check(entry.Path, 0, len(r.entries)+1, r.bytes); faults != nil {
		r.faults, r.isFull = append(r.faults, faults...), true
		return
	}
	r.entries = append(r.entries, entry)
}

// ReadFile is ReadAll for a file by its name.
func ReadFile(name string, limits transform.Limits, faults *fault.List) ([]byte, bool) {
	file, err := os.Open(name)
	if err != nil {
		faults.Unreadable(name, err)
		return nil, false
	}
	defer file.Close()
	text, ok := ReadAll(name, file, limits, faults)
	return []byte(text), ok
}

// ReadAll reads one file, but no further than its limit. It returns false after adding a fault.
func ReadAll(name string, content io.Reader, limits transform.Limits, faults *fault.List) (string, bool) {
	// One byte more shows that the file is past the limit.
	text, err := readAtMost(content, min(int64(limits.WithDefaults().FileBytes), math.MaxInt64-1)+1)
	if err != nil {
		faults.Unreadable(name, err)
		return "", false
	}
	tooLarge := limits.Check(filepath.ToSlash(name), len(text), 0, 0)
	*faults = append(*faults, tooLarge...)
	return text, tooLarge == nil
}

// readAtMost does not grow its text for a file of known size.
func readAtMost(content io.Reader, limit int64) (string, error) {
	var text strings.Builder
	if file, ok := content.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			text.Grow(int(min(info.Size(), limit)))
		}
	}
	_, err := io.CopyBuffer(&text, io.LimitReader(content, limit), make([]byte, 4<<10)) // Most files are small.
	return text.String(), err
}

// DocumentLimits returns the limits that hold for each document of a file.
func DocumentLimits(limits transform.Limits) yamledit.Limits {
	limits = limits.WithDefaults()
	return yamledit.Limits{Bytes: limits.DocumentBytes, Nodes: limits.Nodes, Depth: limits.Depth}
}
