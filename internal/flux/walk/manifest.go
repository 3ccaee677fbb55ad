package walk

import (
	"slices"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// textStart returns where a node stands; for a block scalar, where its text starts.
func textStart(n *yamledit.Node) yamledit.Position {
	if n.Style == yamledit.Block {
		return n.PositionAt(0)
	}
	return n.Position()
}

// Manifest is a Flux Kustomization in a file, with the objects beside it, which may give it variables.
type Manifest struct {
	Kustomization *Object
	others        []*Object
}

// ReadManifest reads the Kustomization of that name, or the only one.
func ReadManifest(filename, name string, limits transform.Limits) (*Manifest, fault.List) {
	var faults fault.List
	data, ok := tree.ReadFile(filename, limits, &faults)
	if !ok {
		return nil, faults
	}
	all, faults := ParseManifests(filename, yamledit.Decode(data))
	named := slices.DeleteFunc(slices.Clone(all), func(file *Manifest) bool { return name != "" && file.Name() != name })
	switch {
	case faults.Failed():
		return nil, faults
	case len(named) != 1:
		return nil, AskForName(filename, all)
	default:
		return named[0], nil
	}
}

// ParseManifests returns a Manifest for each Kustomization in a text.
func ParseManifests(filename, text string) (files []*Manifest, faults fault.List) {
	var others []*Object
	var mutex sync.Mutex // Finding a position changes the tree.
	locate := func(n *yamledit.Node) transform.Place {
		mutex.Lock()
		defer mutex.Unlock()
		return fault.At(filename, textStart(n))
	}
	for root, err := range yamledit.ParseAll(text, yamledit.DefaultLimits()) {
		if err != nil {
			faults.Syntax(filename, err)
			continue
		}
		for _, object := range kube.Objects(root) {
			o := &Object{Node: object, key: key{Ref: refTo(object)}, locate: locate}
			if kube.TypeOf(object).IsFluxKustomization() {
				files = append(files, &Manifest{Kustomization: o})
			} else if matters(o.Ref()) && o.key.maker() == nil {
				others = append(others, o)
			}
		}
	}
	for _, file := range files {
		file.others = others
	}
	return files, faults
}

// AskForName returns the fault for a file among whose Kustomizations none is chosen.
func AskForName(filename string, files []*Manifest) (faults fault.List) {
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
func (f *Manifest) Name() string { return f.Kustomization.key.Name }

// ManifestOf returns a Manifest for build fields that stand in no file. name is where the user wrote them.
func ManifestOf(name string, fields *yamledit.Node) *Manifest {
	k := &Object{key: key{Ref: kustomizationKind}}
	k.Node = yamledit.FirstRoot(`{"spec": ` + string(fields.JSON()) + "}")
	k.locate = func(n *yamledit.Node) transform.Place {
		return fault.At(strings.TrimSuffix(name+"."+n.Path(k.Spec()), "."), yamledit.Position{Line: 1, Column: 1})
	}
	return &Manifest{Kustomization: k}
}

// Path returns the Kustomization's spec.path, as a name in its source.
func (f *Manifest) Path() string { return source.Clean(f.Kustomization.Spec("path").Text()) }
