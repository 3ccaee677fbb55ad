package kustomize

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// disk is the files of one build, under the absolute paths by which kustomize knows them. It reads each once.
type disk struct {
	*Builder
	request Request
	// patches has an input for each entry of the Flux Kustomization's spec.patches.
	patches []*input
	// mounts has the build's own source first, then its remote bases.
	mounts []mount
	// bases has the path of each remote resource that has a local copy, by its URL.
	bases map[string]string
	read  map[string]*input
	// bytes counts the content of the files that were read, and lastNumber the inputs.
	bytes, lastNumber int
}

// mount puts a source at a path.
type mount struct {
	dir string
	*source.Source
}

func newDisk(b *Builder, request Request) *disk {
	dir := cmp.Or(request.Source.Dir(), madeUpPath(b.Base, "artifact"))
	d := &disk{Builder: b, request: request, mounts: []mount{{dir, request.Source}}, bases: map[string]string{}, read: map[string]*input{}}
	for _, patch := range request.Flux.spec().Get("patches").Items() {
		text := cmp.Or(patch.Get("patch"), patch)
		s := d.newInput("", []byte(text.Text()))
		s.start = sync.OnceValue(func() transform.Place { return request.Flux.Locate(text) })
		d.patches = append(d.patches, s)
	}
	return d
}

func (d *disk) newInput(name string, data []byte) *input {
	d.lastNumber++
	return &input{number: d.lastNumber, name: name, data: data, text: yamledit.Decode(data), limits: tree.DocumentLimits(d.Limits)}
}

// path returns the path for a name in the build's own source.
func (d *disk) path(name string) string {
	return filepath.Join(d.mounts[0].dir, filepath.FromSlash(name))
}

// locate returns the source that a clean, absolute path lies in, and its name there.
func (d *disk) locate(path string) (m mount, name string, err error) {
	for _, m := range slices.Backward(d.mounts) {
		if tree.Within(m.dir, path) {
			return m, tree.Shorten(m.dir, path), nil
		}
	}
	temporary := tree.Resolve(os.TempDir())
	top, _, _ := strings.Cut(tree.Shorten(temporary, path), "/")
	if !d.AllowRemote || !strings.HasPrefix(top, "kustomize-") {
		return m, "", source.ErrOutside
	}
	// kustomize has cloned a remote base there.
	clone, err := source.Open(filepath.Join(temporary, top), source.Packing{IsDone: true})
	m = mount{filepath.Join(temporary, top), clone}
	d.mounts = append(d.mounts, m)
	return m, tree.Shorten(m.dir, path), err
}

func (d *disk) stat(path string) (source.File, error) {
	m, name, err := d.locate(path)
	if err != nil {
		return source.File{}, err
	}
	return m.Stat(name)
}

// hasFile reports whether a build can read a file at a path.
func (d *disk) hasFile(path string) bool {
	file, err := d.stat(path)
	return err == nil && !file.IsDir && !file.Left.IsChosen()
}

// resolve returns a path without its symbolic links.
func (d *disk) resolve(path string) string {
	file, err := d.stat(path)
	if err != nil {
		return path
	}
	m, _, _ := d.locate(path) // stat has shown that this works.
	return filepath.Join(m.dir, filepath.FromSlash(file.Name))
}

// name returns a path as the user knows it: where the file was written, from the base folder if it is below that.
func (d *disk) name(path string) string {
	m, name, err := d.locate(path)
	if err != nil {
		return tree.Shorten(d.Base, path)
	}
	if file, _ := m.Stat(name); file.Path != "" { // A file that is missing has its path too.
		return tree.Shorten(d.Base, file.Path)
	}
	if m.Dir() == "" {
		return filepath.ToSlash(filepath.Join("@artifact", name))
	}
	return tree.Shorten(d.Base, path)
}

// input returns a file. It fails with fs.ErrNotExist, or adds a fault.
func (d *disk) input(path string, faults *fault.List) (*input, error) {
	if known, ok := d.read[path]; ok {
		return known, nil
	}
	if !d.hasFile(path) {
		return nil, fs.ErrNotExist
	}
	file, _ := d.stat(path) // hasFile has shown that this works.
	name := tree.Shorten(d.Base, file.Path)
	if tooLarge := d.Limits.Check(name, file.Size, len(d.read)+1, d.bytes+file.Size); tooLarge != nil {
		*faults = append(*faults, tooLarge...)
		return nil, tooLarge[0]
	}
	data, err := file.Read()
	if err != nil {
		faults.Unreadable(name, err)
		return nil, err
	}
	d.bytes += len(data)
	d.read[path] = d.newInput(name, data)
	d.read[path].isKustomization = layout.IsKustomizationFile(filepath.Base(path))
	return d.read[path], nil
}

// madeUpPath returns a path, on the volume of near, at which to mount a source that has no folder in the build.
func madeUpPath(near, name string) string {
	return filepath.Join(filepath.VolumeName(near)+string(filepath.Separator), ".flux-transform", name)
}
