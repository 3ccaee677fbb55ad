package walk

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Unit is what came of one object that makes others, or of the folder that a walk starts from.
type Unit struct {
	// Object is nil for the folder.
	Object *Object
	// Parent is the unit that applies Object, or nil.
	Parent *Unit
	// FromChart, if set, is the nearest release above it. No build can change what comes from its chart.
	FromChart *Unit
	// Folder is "namespace/name" for a Kustomization.
	Folder string
	// Cluster names the cluster that it applies objects to. It is empty for the one that Flux runs in.
	Cluster string
	// Skipped is set if it is not followed, as when the run does not have its source.
	Skipped bool
	// Faults are those of finding and building it. Result has those of the transform.
	Faults fault.List
	// Files are those of a Kustomization's source, or nil if the run does not have that.
	Files *source.Source
	// readsOtherSource is set if any of its files come from outside this repository.
	readsOtherSource bool
	// isSecret is set if a secret value came with its object or its source.
	isSecret bool
	// Built is nil if there is no build; then so is Result.
	Built     *kustomize.Built
	Variables Variables
	// Options are those that it was transformed with.
	Options transform.Options
	Result  *transform.Result
	// Names has the name of each object of Built after substitution. It is zero for one that is held back.
	Names []kube.Ref
	// Output is empty if there is an error. It also counts as secret if a secret came by way of a parent.
	Output transform.Output
	// Secrets has the secret values that may have gone into it.
	Secrets secret.Values
	// Made has the objects of a ResourceSet as YAML. They are no part of the output, which holds the set itself.
	Made transform.Output
	// Release is what a HelmRelease runs. It is nil unless its chart was rendered.
	Release *chart.Result
	// HasUntracedSecret is set for a release if a secret went into it in a way that its render cannot trace.
	HasUntracedSecret bool
	// Upstream has the images that SourceTransforms with a mirror have found in the files that it reads or makes.
	// The place of each is that spec.images.
	Upstream []transform.Image
	// Resolved has the tags that were fetched for it from OCI repositories.
	Resolved []Resolved

	// chart is that of a HelmRelease, and changed its new text in the parent's output.
	chart   loadedChart
	changed string
	// decision has the types that its chart gives to its values.
	decision decision
	// added is the text of a source that goes into that output with the release.
	added string
	// documents has the text of each object as it was transformed.
	documents func() map[kube.Ref]string
	// gives are its objects that matter to other units.
	gives []*Object
}

// IsKustomization reports whether the unit has manifests of its own: it is a Kustomization or the starting folder.
func (u *Unit) IsKustomization() bool {
	return u.Object == nil || kindOf(u.Object.Ref()) == kustomizationKind
}

// IsRelease reports whether the unit is a HelmRelease.
func (u *Unit) IsRelease() bool { return u.Object != nil && kindOf(u.Object.Ref()) == releaseKind }

// chartAbove returns the FromChart of what the unit makes.
func (u *Unit) chartAbove() *Unit {
	if u.IsRelease() {
		return u
	}
	return u.FromChart
}

func (u *Unit) failsToTransform() bool { return u.Result != nil && u.Result.Err() != nil }

// leavesWork reports whether Flux must still substitute in u's output.
func (u *Unit) leavesWork() bool {
	return u.Variables.Substitutes && u.Options.Undefined == transform.UndefinedKeep
}

// Rewrite returns the text that a release had before its images were moved, and that of the source that was added
// to pin its chart. Each is empty if there is none.
func (u *Unit) Rewrite() (asWritten, pinnedSource string) {
	if u.changed == "" {
		return "", ""
	}
	return u.Parent.document(u.Object.Ref()), u.added
}

// skip notes that the unit is not followed.
func (u *Unit) skip(at *yamledit.Node, why, fix string, terms ...advice.Term) {
	u.Skipped = true
	u.Faults.Warn(u.Object.Place(at), rules.Skipped, cmp.Or(u.Folder, "this "+u.Object.key.Kind)+" is skipped, since "+why, fix, terms...)
}

var objectName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$`)

// folderOf returns "namespace/name", or false if either could not be a name in Kubernetes, or on a disk.
func folderOf(ref kube.Ref) (string, bool) {
	return ref.Namespace + "/" + ref.Name, objectName.MatchString(ref.Namespace) && objectName.MatchString(ref.Name)
}

// edit lets change replace the text of each object of the output, which it gets with its name.
func (u *Unit) edit(change func(ref kube.Ref, text string) string) {
	if len(u.Output.Data) == 0 {
		return
	}
	var text strings.Builder
	for i, document := range yamledit.Split(string(u.Output.Data)) {
		if i < len(u.Names) { // The sources that releases have added come last, and have no name there.
			document.Text = change(u.Names[i].Key().In(defaultNamespace), document.Text)
		}
		text.WriteString(document.Text)
	}
	u.Output.Data = []byte(text.String())
}

// editInParents lets change replace the text that the object of each chosen unit has in its parent's output.
func editInParents(units []*Unit, isChosen func(*Unit) bool, change func(u *Unit, text string) string) {
	children := map[*Unit]map[kube.Ref]*Unit{}
	for _, u := range units {
		if u.Parent != nil && isChosen(u) {
			if children[u.Parent] == nil {
				children[u.Parent] = map[kube.Ref]*Unit{}
			}
			children[u.Parent][u.Object.Ref()] = u
		}
	}
	for _, parent := range units {
		if chosen := children[parent]; chosen != nil {
			parent.edit(func(ref kube.Ref, text string) string {
				if chosen[ref] == nil {
					return text
				}
				return change(chosen[ref], text)
			})
		}
	}
}

// add appends the text of an object, which may be "", to the output.
func (u *Unit) add(text string) {
	if text != "" && len(u.Output.Data) > 0 {
		u.Output.Data = append(u.Output.Data, text...)
		u.Output.Objects++
	}
}

// document returns the text of an object of the output, or "".
func (u *Unit) document(ref kube.Ref) string {
	if u == nil || u.documents == nil {
		return ""
	}
	return u.documents()[ref]
}
