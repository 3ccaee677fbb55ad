package fluxrepo

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/build"
	"github.com/flux-transform/flux-transform/internal/fault"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/tree"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

const (
	ruleKustomization = "flux-kustomization"
	// RuleOutsideGit is for what depends on a value that the repository does not hold.
	RuleOutsideGit = "value-not-in-git"
	ruleSkipped    = "skipped"

	// defaultNamespace is where bootstrap puts Flux, and is assumed for an object that names none.
	defaultNamespace = "flux-system"
)

// Kustomization is a Flux Kustomization, as the cluster would hold it.
type Kustomization struct {
	build.Flux
	// inline is its postBuild.substitute.
	inline definition
}

// reference names an object.
type reference struct{ kind, namespace, name string }

func (r reference) String() string { return r.kind + " " + r.namespace + "/" + r.name }

func referenceTo(object *yamledit.Node) reference {
	metadata := object.Get("metadata")
	return reference{object.Get("kind").Text(), cmp.Or(metadata.Get("namespace").Text(), defaultNamespace), metadata.Get("name").Text()}
}

// refers reads a reference in k's spec, whose namespace defaults to k's own.
func (k *Kustomization) refers(n *yamledit.Node) reference {
	return reference{cmp.Or(n.Get("kind").Text(), "Kustomization"), cmp.Or(n.Get("namespace").Text(), k.id().namespace), n.Get("name").Text()}
}

func (k *Kustomization) id() reference { return referenceTo(k.Object) }

func (k *Kustomization) source() reference { return k.refers(k.spec("sourceRef")) }

func (k *Kustomization) spec(keys ...string) *yamledit.Node { return k.Object.Get("spec").Get(keys...) }

func (k *Kustomization) path() string { return path.Clean("/" + k.spec("path").Text()) }

// place returns where the first of the nodes that exists was written, or else k.
func (k *Kustomization) place(nodes ...*yamledit.Node) transform.Place {
	n := cmp.Or(append(nodes, k.Object)...)
	place := k.Locate(n)
	place.Object, place.Field = kube.Name(k.Object), n.Path(k.Object)
	return place
}

var objectName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)

// folder returns "namespace/name", or false if either could not be a name in Kubernetes, or on a disk.
func (k *Kustomization) folder() (string, bool) {
	id := k.id()
	return id.namespace + "/" + id.name, objectName.MatchString(id.namespace) && objectName.MatchString(id.name)
}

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

	file := &File{definitions: map[reference]definition{}}
	locate := func(n *yamledit.Node) transform.Place { return fault.At(filename, textStart(n)) }
	var found []*Kustomization
	var names []string
	for root, err := range yamledit.ParseAll(yamledit.Decode(data), yamledit.DefaultLimits()) {
		if err != nil {
			faults.Syntax(filename, err)
			continue
		}
		for _, object := range kube.Objects(root) {
			applied := appliedObject{object: object, locate: locate}
			if d, ok := applied.definition(); ok {
				file.definitions[referenceTo(object)] = d
			}
			if kube.TypeOf(object).IsFluxKustomization() {
				k, _ := applied.kustomization() // Nothing is pending in a file.
				found, names = append(found, k), append(names, k.id().name)
			}
		}
	}

	found = slices.DeleteFunc(found, func(k *Kustomization) bool { return name != "" && k.id().name != name })
	switch {
	case faults.Failed():
	case len(found) == 1:
		file.Kustomization = found[0]
		return file, nil
	case len(names) == 0:
		faults.Error(fault.In(filename), ruleKustomization, "there is no Flux Kustomization in it", "name a file with a Kustomization of "+kube.FluxKustomizationGroup)
	default:
		faults.Error(fault.In(filename), ruleKustomization, fmt.Sprintf("its Kustomizations are %s", strings.Join(names, ", ")), "choose one of them with --kustomization-name")
	}
	return nil, faults
}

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
