package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

//go:generate go run -C ../.. ./internal/config/schemagen docs/flux-transform.schema.json

// FileName is the config file that is read from the working directory.
const FileName = ".flux-transform.yaml"

// formatVersion is also what a file without a version has.
const formatVersion = 1

// Document is the config file of flux-transform.
type Document struct {
	// Version is the version of this format. The default is 1.
	Version int `json:"version,omitempty"`
	Settings
	Variables
	// Targets are jobs that start from the settings above and override them.
	Targets []Target `json:"targets,omitempty"`
}

// Target is one named job.
type Target struct {
	// Name selects the target on the command line.
	Name string `json:"name"`
	Settings
	Variables
}

// File is a config file that has been read. The zero value stands for none.
type File struct {
	// Shared holds the settings outside any target.
	Shared  Settings
	Targets []Settings
}

// Load reads a config file.
func Load(path string) (*File, fault.List) {
	d := &decoder{file: path}
	root := d.parse()
	if version := root.Get("version"); version != nil && version.Text() != fmt.Sprint(formatVersion) {
		d.fail(version, fmt.Sprintf("this release reads only version %d of the config file", formatVersion), "upgrade flux-transform")
	}
	if d.faults != nil {
		return nil, d.faults
	}

	var document Document
	d.decode(root, reflect.ValueOf(&document).Elem())
	resolve := func(name string) string {
		if name == "" || name == tree.Stdin || filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(filepath.Dir(path), filepath.FromSlash(name))
	}
	shared := document.Settings
	shared.Warnings = slices.Clone(d.warnings)
	shared.Layers, shared.SealIsSet = append(shared.Layers, document.layer()), !root.Get("seal").IsNull()
	d.check(root, shared)

	file := &File{Shared: shared.WithPaths(resolve)}
	for _, node := range root.Get("targets").Items() {
		if d.faults != nil {
			break
		}
		target := Target{Settings: shared.clone()}
		d.decode(node, reflect.ValueOf(&target).Elem())
		target.Layers = append(target.Layers, target.layer())
		settings := target.WithPaths(resolve)
		settings.Name = target.Name
		settings.SealIsSet = settings.SealIsSet || !node.Get("seal").IsNull()
		d.check(node, settings)
		if target.Name == "" || !settings.hasInput() || slices.ContainsFunc(file.Targets, func(other Settings) bool { return other.Name == target.Name }) {
			d.fail(node, "a target needs a path, and a name of its own", "add name: and path: to it")
		}
		file.Targets = append(file.Targets, settings)
	}
	file.omit(path)
	return file, d.faults
}

func (f *File) omit(path string) {
	omit := []string{path}
	for _, settings := range append([]Settings{f.Shared}, f.Targets...) {
		if settings.Output != "" {
			omit = append(omit, settings.Output)
		}
	}
	f.Shared.Omit = omit
	for i := range f.Targets {
		f.Targets[i].Omit = omit
	}
}

func (d *decoder) parse() *yamledit.Node {
	data, err := os.ReadFile(d.file)
	if err != nil {
		d.faults.Unreadable(d.file, err)
		return nil
	}
	var root *yamledit.Node
	for next, err := range yamledit.ParseAll(yamledit.Decode(data), yamledit.DefaultLimits()) {
		switch {
		case err != nil:
			d.faults.Syntax(d.file, err)
		case root != nil:
			d.fail(next, "the config file has a second document", "list further jobs under targets:")
		default:
			root = next
		}
	}
	return root
}

// check reports values that have the right type and make no sense.
func (d *decoder) check(node *yamledit.Node, settings Settings) {
	if _, err := transform.New(settings.Options); err != nil {
		d.fail(node, err.Error(), "")
	}
	if mode := node.Get("mode"); mode != nil && !slices.Contains(Modes(), settings.Mode) {
		d.fail(mode, fmt.Sprintf("%q is not a mode", settings.Mode), fmt.Sprintf("use one of %v", Modes()))
	}
	for i, item := range node.Get("valuesFrom").Items() {
		v := settings.ValuesFrom[i]
		if err := v.Check(); err != nil {
			d.fail(item, err.Error(), "")
		} else if slices.ContainsFunc(settings.ValuesFrom[:i], func(other live.Variable) bool { return other.Name == v.Name }) {
			d.fail(item, v.Name+" is listed twice", "remove one")
		}
	}
	for name := range node.Get("substitute").Entries() {
		if !placeholder.ValidName(name.Value) {
			d.fail(name, fmt.Sprintf("%q is not a variable name", name.Value), placeholder.NameAdvice)
		}
	}
}

// Select returns the named targets, or all of them. A file without targets
// has one job, if it names a path.
func (f *File) Select(names []string) ([]Settings, error) {
	if len(names) == 0 && len(f.Targets) == 0 && f.Shared.hasInput() {
		return []Settings{f.Shared}, nil
	}
	var known []string
	var selected []Settings
	for _, target := range f.Targets {
		known = append(known, target.Name)
		if len(names) == 0 || slices.Contains(names, target.Name) {
			selected = append(selected, target)
		}
	}
	if len(known) == 0 {
		return nil, fmt.Errorf("there are no targets: list some in %s, or name a command", FileName)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no target %q; the targets are %s", name, strings.Join(known, ", "))
		}
	}
	return selected, nil
}
