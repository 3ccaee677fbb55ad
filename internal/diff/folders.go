package diff

import (
	"path"
	"slices"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// File is a file of manifests of which it is not known what applies it. Its other fields are as in Owner.
type File struct {
	// Name is a slash-separated path.
	Name, Text   string
	Images       []transform.Image
	HoldsSecret  bool
	SecretFields []string
}

// Folders returns an owner for each folder, since overlays each have their own object of a name.
// A file that names an object of its folder again, as a patch does, is an owner too.
func Folders(target string, files []File) []Owner {
	var owners []Owner
	texts, index, seen := map[string][]string{}, map[string]int{}, map[key]bool{}
	for _, file := range files {
		name := path.Dir(file.Name)
		// A probe with the folder as its target gives keys that differ from those of other folders.
		probe := &Owner{Target: name}
		objects := parse(probe, file.Text, false)
		if probe.Unseen != "" { // It is some other YAML, such as a chart's template.
			continue
		}
		if slices.ContainsFunc(objects, func(o *object) bool { return seen[o.key] }) {
			name = file.Name
		}
		for _, o := range objects {
			seen[o.key] = true
		}
		if texts[name] == nil {
			index[name], owners = len(owners), append(owners, Owner{Ref: kube.Ref{Name: name}, Target: target, Prune: true})
		}
		texts[name] = append(texts[name], file.Text)
		owner := &owners[index[name]]
		owner.Images, owner.SecretFields = append(owner.Images, file.Images...), append(owner.SecretFields, file.SecretFields...)
		if file.HoldsSecret && len(file.SecretFields) == 0 {
			owner.SecretFields = append(owner.SecretFields, "") // The top of an object, and so all of it.
		}
	}
	for i := range owners {
		owners[i].Objects = yamledit.Join(texts[owners[i].Ref.Name])
	}
	return owners
}
