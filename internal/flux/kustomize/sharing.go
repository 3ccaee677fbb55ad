package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
)

// Sharing builds once what two revisions of a repository have in common. The zero value shares nothing.
// A build that is reused keeps its places, so those in its Flux Kustomization are of the revision that was recorded.
type Sharing struct {
	// Record, if set, gets each build. Reuse, if set, is asked before each.
	Record, Reuse *Builds
}

// Builds has builds with all that they have read. It is safe for concurrent use.
type Builds struct {
	mutex sync.Mutex
	byKey map[string][]record
}

type record struct {
	files  *disk
	built  *Built
	faults fault.List
}

// add records a build, unless it has failed or has read anything but its own source.
func (b *Builds) add(r record) {
	if b == nil || r.faults.Failed() || r.files.AllowRemote || len(r.files.mounts) > 1 {
		return
	}
	key := r.files.key()
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.byKey == nil {
		b.byKey = map[string][]record{}
	}
	b.byKey[key] = append(b.byKey[key], r)
}

// find returns a build that would have gone the same way on these files, or nil.
func (b *Builds) find(files *disk) *record {
	if b == nil {
		return nil
	}
	key := files.key()
	b.mutex.Lock()
	records := b.byKey[key]
	b.mutex.Unlock()
	if i := slices.IndexFunc(records, func(r record) bool { return files.answersLike(r.files) }); i >= 0 {
		return &records[i]
	}
	return nil
}

// key has all that decides a build, but for its files. It covers the whole Builder, so that a new field cannot be forgotten.
func (d *disk) key() string {
	settings := *d.Builder
	settings.Workers, settings.Sharing = nil, Sharing{}
	settings.Base, settings.Output, settings.Omit = "", "", nil // They count for each file, in describe.
	key := fmt.Sprintf("%#v %q %t ", settings, d.request.Dir, d.request.Substitutes)
	if flux := d.request.Flux; flux != nil {
		key += string(flux.Object.JSON())
	}
	return key
}

// answersLike reports whether these files give the same answer to all that a build has asked of others, also about what is missing.
func (d *disk) answersLike(other *disk) bool {
	for name, isListed := range other.request.Source.Trace().Names() {
		ours, isKnown := d.describe(name, isListed)
		if theirs, wasKnown := other.describe(name, isListed); !isKnown || !wasKnown || ours != theirs {
			return false
		}
	}
	for path, read := range other.read {
		file, err := d.request.Source.Stat(tree.Shorten(other.path("."), path))
		if err != nil || file.Size != len(read.data) {
			return false
		}
		if data, err := file.Read(); err != nil || !bytes.Equal(data, read.data) {
			return false
		}
	}
	return true
}

// description is all that a build can learn about a name in its source, but for the content of a file.
type description struct {
	name, children                            string
	left                                      source.Reason
	isMissing, isDir, isOmitted, liesInOutput bool
}

// describe returns false if the source fails in any other way than by lacking the name.
func (d *disk) describe(name string, isListed bool) (description, bool) {
	file, err := d.request.Source.Stat(name)
	found := description{
		name: file.Name, left: file.Left, isMissing: errors.Is(err, fs.ErrNotExist), isDir: file.IsDir,
		isOmitted: slices.Contains(d.Omit, file.Path), liesInOutput: d.Output != "" && file.Data == nil && tree.Within(d.Output, d.resolve(d.path(name))),
	}
	if isListed && err == nil {
		var children []string
		children, err = d.request.Source.List(name)
		found.children = fmt.Sprintf("%q", children)
	}
	return found, err == nil || found.isMissing
}
