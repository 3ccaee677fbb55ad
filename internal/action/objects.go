package action

import (
	"cmp"
	"path"
	"slices"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/job"
)

// objectID has the folder, since overlays and Kustomizations each have their own object of a name.
type objectID struct{ folder, name, group string }

// objectChange is an object that was added, changed or removed.
type objectChange struct {
	objectID
	verb string
}

// objectChanges lists removals first, since Flux prunes them.
func objectChanges(results job.Results) []objectChange {
	before, after := objects{}, objects{}
	for _, step := range results.Steps() {
		if !step.Secret && layout.HasManifestExtension(step.Name) {
			before.add(path.Dir(step.Name), step.Old)
			after.add(path.Dir(step.Name), step.Data)
		}
	}
	var changes []objectChange
	for id := range before {
		if after[id] == "" {
			changes = append(changes, objectChange{id, "removed"})
		}
	}
	for id, content := range after {
		if before[id] == "" {
			changes = append(changes, objectChange{id, "added"})
		} else if before[id] != content {
			changes = append(changes, objectChange{id, "changed"})
		}
	}
	slices.SortFunc(changes, func(a, b objectChange) int {
		return cmp.Or(cmp.Compare(b.verb, a.verb), cmp.Compare(a.folder, b.folder), cmp.Compare(a.name, b.name), cmp.Compare(a.group, b.group))
	})
	return changes
}

// objects has the content of each object, without comments or style.
type objects map[objectID]string

func (all objects) add(folder string, data []byte) {
	for _, root := range yamledit.Roots(yamledit.Decode(data), yamledit.DefaultLimits()) {
		for _, object := range kube.Objects(root) {
			if t := kube.TypeOf(object); t.Complete() && !t.IsKustomizeFile() {
				all[objectID{folder, kube.Name(object), t.Group()}] += yamledit.Formatter{}.Format(object)
			}
		}
	}
}
