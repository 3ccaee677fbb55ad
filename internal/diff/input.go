package diff

import (
	"path"
	"slices"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Side is one revision, the base or the head.
type Side struct {
	Owners []Owner
	// Notes are shown with the result, such as that this side does not build.
	Notes    []string
	Coverage *report.Coverage
	// Secrets are masked wherever they appear, on either side.
	Secrets secret.Values
	// SecretNames are names, or parts of names, that a secret went into. They may be too short for Secrets.
	SecretNames []string

	// others has the text of each rendered file whose effect only a build shows, such as a kustomization.
	others map[renderedFile]string
}

// renderedFile is a file of a target, by its path from the working directory.
type renderedFile struct {
	target, name string
}

// Owner is what applies a set of objects: a Kustomization, a Helm release or a plain folder.
// Its parent is the owner whose objects include Ref.
type Owner struct {
	// Ref is the owner's own object, with its API version or group. For a folder it has only a Name.
	Ref kube.Ref
	// Target tells the jobs of a config file apart. Objects of different targets never match.
	Target string
	// Home is the cluster that holds Ref, and Cluster the one that gets the objects. The local one is "".
	Home, Cluster string

	// Prune, DeletionPolicy and Suspend are the fields of the spec. A release always prunes.
	// Set Prune for a folder unless it is known that what applies it does not prune.
	Prune          bool
	DeletionPolicy string
	Suspend        bool

	// Unseen says why the objects are not known, if the owner was not followed or failed.
	Unseen string
	// Objects is a YAML stream.
	Objects string
	// CRDs is the stream of a chart's crds folder, which Helm never deletes.
	CRDs string
	// Namespace is that of the objects that name none, as in a release.
	Namespace string
	// Chart is the name of a release's chart.
	Chart string
	// AsWritten is a rendered release's own object before its images were moved, if that has changed it.
	// PinnedSource is the copy of its source that was added with the change.
	AsWritten, PinnedSource string
	// Volatile has the values that a chart makes up on each render, in whole or in part. Each has its text
	// in another render, decoded if it is in a Secret's data.
	Volatile map[Field]string
	// Images are the references in Objects.
	Images []transform.Image

	// HoldsSecret is set if a secret variable went into Objects. Then every value
	// is masked, unless SecretFields says where the secrets went.
	HoldsSecret bool
	// SecretFields has the Field of each transform.Change that is secret. It counts for all of the objects.
	SecretFields []string
	// SecretKeys has the paths of collections in which a secret went into a key. A placeholder in SecretFields says that too.
	SecretKeys []string
}

// Field names a value of an object.
type Field struct {
	// Object is as the object itself spells it, with its API version.
	Object kube.Ref
	// Path is as yamledit.Node.Path gives it, such as spec.ports[0].name.
	Path string
}

func (o *Owner) isRelease() bool { return o.Ref.Kind == "HelmRelease" }

// isGenerator reports whether it is some other kind that makes objects, such as a ResourceSet.
func (o *Owner) isGenerator() bool {
	return o.Ref.Kind != "" && o.Ref.Kind != "Kustomization" && !o.isRelease()
}

// id is the key of the owner's own object.
func (o *Owner) id() key { return key{o.Target, o.Home, o.Ref.Key()} }

// folder returns the owner of plain manifests at a slash-separated path. What applies them is not known, so it may prune.
func folder(target, name string) Owner {
	return Owner{Ref: kube.Ref{Name: name}, Target: target, Prune: true}
}

// byFolder joins the owners of single files into one for each folder, since overlays each have their own object of a name.
// A file that names an object of its folder again, as a patch does, stays an owner of its own.
func byFolder(files []Owner) (owners []Owner) {
	texts, index, seen := map[string][]string{}, map[string]int{}, map[key]bool{}
	for _, file := range files {
		name := path.Dir(file.Ref.Name)
		// With the folder as its target, an owner gives keys that differ from those of other folders.
		probe := &Owner{Target: name}
		objects := parser{}.parse(probe, file.Objects, false)
		if probe.Unseen != "" { // It is some other YAML, such as a chart's template.
			continue
		}
		if slices.ContainsFunc(objects, func(o *object) bool { return seen[o.key] }) {
			name = file.Ref.Name
		}
		for _, o := range objects {
			seen[o.key] = true
		}
		if texts[name] == nil {
			index[name], owners = len(owners), append(owners, folder(file.Target, name))
		}
		texts[name] = append(texts[name], file.Objects)
		owner := &owners[index[name]]
		owner.Images, owner.SecretFields = append(owner.Images, file.Images...), append(owner.SecretFields, file.SecretFields...)
		if file.isUntraced() {
			owner.SecretFields = append(owner.SecretFields, "") // The top of an object, and so all of it.
		}
	}
	for i := range owners {
		owners[i].Objects = yamledit.Join(texts[owners[i].Ref.Name])
	}
	return owners
}
