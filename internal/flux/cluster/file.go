package cluster

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// textStart returns where a node stands; for a block scalar, where its text starts.
func textStart(n *yamledit.Node) yamledit.Position {
	if n.Style == yamledit.Block {
		return n.PositionAt(0)
	}
	return n.Position()
}

// File is a file with a Flux Kustomization, and perhaps the objects that give it variables.
type File struct {
	Kustomization *Kustomization
	definitions   map[reference]definition
}

// ReadFile reads the Kustomization of that name, or the only one.
func ReadFile(filename, name string, limits transform.Limits) (*File, fault.List) {
	var faults fault.List
	data, ok := tree.ReadFile(filename, limits, &faults)
	if !ok {
		return nil, faults
	}
	all, faults := ParseFile(filename, yamledit.Decode(data))
	named := slices.DeleteFunc(slices.Clone(all), func(file *File) bool { return name != "" && file.Name() != name })
	switch {
	case faults.Failed():
		return nil, faults
	case len(named) != 1:
		return nil, AskForName(filename, all)
	default:
		return named[0], nil
	}
}

// ParseFile returns a File for each Kustomization in a text.
func ParseFile(filename, text string) (files []*File, faults fault.List) {
	definitions := map[reference]definition{}
	locate := func(n *yamledit.Node) transform.Place { return fault.At(filename, textStart(n)) }
	for root, err := range yamledit.ParseAll(text, yamledit.DefaultLimits()) {
		if err != nil {
			faults.Syntax(filename, err)
			continue
		}
		for _, object := range kube.Objects(root) {
			applied := appliedObject{object: object, locate: locate}
			if d, ok := applied.definition(); ok {
				definitions[referenceTo(object)] = d
			}
			if kube.TypeOf(object).IsFluxKustomization() {
				k, _ := applied.kustomization() // Nothing is pending in a file.
				files = append(files, &File{Kustomization: k, definitions: definitions})
			}
		}
	}
	return files, faults
}

// AskForName returns the fault for a file among whose Kustomizations none is chosen.
func AskForName(filename string, files []*File) (faults fault.List) {
	var names []string
	for _, file := range files {
		names = append(names, file.Name())
	}
	if names == nil {
		faults.Error(fault.In(filename), rules.FluxKustomization, "there is no Flux Kustomization in it", "name a file with a Kustomization of "+kube.FluxKustomizationGroup)
	} else {
		faults.Error(fault.In(filename), rules.FluxKustomization, "its Kustomizations are "+strings.Join(names, ", "), "choose one of them with %s", advice.Option("kustomization-name", ""))
	}
	return faults
}

// Name returns the Kustomization's name.
func (f *File) Name() string { return f.Kustomization.id().name }

// FileOf returns a File for build fields that stand in no file. name is where the user wrote them.
func FileOf(name string, fields *yamledit.Node) *File {
	k := &Kustomization{}
	k.Object = yamledit.Roots(`{"spec": `+string(fields.JSON())+"}", yamledit.NoLimits())[0]
	k.Locate = func(n *yamledit.Node) transform.Place {
		return fault.At(strings.TrimSuffix(name+"."+n.Path(k.spec()), "."), yamledit.Position{Line: 1, Column: 1})
	}
	return &File{Kustomization: k, definitions: map[reference]definition{}}
}

// Path returns the Kustomization's spec.path, as a clean path from the top of its source.
func (f *File) Path() string { return f.Kustomization.path() }
