package job

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

const doesNotBuild = "it does not build"

// place is what a job is called in a comparison. Its folder is a path from root, the top of the repository.
type place struct{ root, target, folder string }

// owner returns the starting folder, without objects. What applies it is not known, so it may prune.
func (p place) owner() diff.Owner {
	return diff.Owner{Ref: kube.Ref{Name: p.folder}, Target: p.target, Prune: true}
}

func (p place) unseen() diff.Owner {
	owner := p.owner()
	owner.Unseen = doesNotBuild
	return owner
}

// addJob adds what a job would apply to a side.
func addJob(side *diff.Side, result *Result, failed failures, at place) {
	side.Coverage = addCoverage(side.Coverage, result.Coverage)
	side.Secrets.AddAll(result.secrets)
	for _, u := range result.units {
		side.Secrets.AddAll(u.Secrets)
		side.SecretNames = append(side.SecretNames, secretNames(u)...)
	}
	switch {
	case failed.isWhole:
		side.Owners = append(side.Owners, at.unseen())
	case result.Settings.Builds():
		for _, u := range result.units {
			if !u.IsRelease() || result.Settings.Charts {
				side.Owners = append(side.Owners, ownerOf(u, at, failed.units[u]))
			}
		}
	default:
		side.Owners = append(side.Owners, diff.Folders(at.target, renderedFiles(result, at.root))...)
	}
}

// failures says how much of a job has failed.
type failures struct {
	units map[*walk.Unit]bool
	// isWhole is set if the first unit has failed, or if an error is no unit's: without a file of variables, for one, each unit has wrong values.
	isWhole bool
}

func failuresOf(result *Result) failures {
	type origin struct {
		transform.Place
		rule string
	}
	isFailure := func(d transform.Diagnostic) bool {
		return d.Severity == transform.SeverityError && d.Rule != rules.Skipped
	}
	failed, inUnit := failures{units: map[*walk.Unit]bool{}}, map[origin]bool{}
	for _, u := range result.units {
		own := u.Faults
		if u.Result != nil {
			own = slices.Concat(own, u.Result.Diagnostics)
		}
		for _, d := range own {
			if isFailure(d) {
				failed.units[u], inUnit[origin{d.Place, d.Rule}] = true, true
			}
		}
	}
	isGeneral := func(d transform.Diagnostic) bool { return isFailure(d) && !inUnit[origin{d.Place, d.Rule}] }
	failed.isWhole = len(result.units) > 0 && failed.units[result.units[0]] || slices.ContainsFunc(result.Diagnostics, isGeneral)
	return failed
}

func ownerOf(u *walk.Unit, at place, hasFailed bool) diff.Owner {
	owner := at.owner()
	owner.Cluster, owner.Objects, owner.HoldsSecret = u.Cluster, yamledit.Decode(u.Output.Data), u.Output.Secret
	if o := u.Object; o != nil {
		owner.Ref = o.Ref()
		owner.Ref.APIVersion = kube.TypeOf(o.Node).APIVersion
		owner.Prune = !u.IsKustomization() || o.Spec("prune").Text() == "true"
		owner.DeletionPolicy, owner.Suspend = o.Spec("deletionPolicy").Text(), o.Spec("suspend").Text() == "true"
	}
	if u.Parent != nil {
		owner.Home = u.Parent.Cluster
	}
	if u.Result != nil {
		owner.Images, owner.SecretFields = u.Result.Images, ownSecretFields(u)
	}
	switch {
	case hasFailed:
		owner.Unseen = doesNotBuild
	case u.Release != nil:
		addRelease(&owner, u)
	case u.IsRelease():
		owner.Unseen = "its chart is not rendered"
	case u.Skipped:
		owner.Unseen = "it is not followed"
	case u.Made.Objects > 0:
		owner.Objects, owner.HoldsSecret = string(u.Made.Data), u.Made.Secret
	}
	return owner
}

func renderedFiles(result *Result, root string) (files []diff.File) {
	changes, images := map[string][]transform.Change{}, map[string][]transform.Image{}
	for _, change := range result.Changes {
		changes[change.File] = append(changes[change.File], change)
	}
	for _, image := range result.Images {
		images[image.File] = append(images[image.File], image)
	}
	for _, output := range result.outputs {
		if output.Objects > 0 {
			files = append(files, diff.File{
				Name: tree.Shorten(root, tree.Resolve(output.Name)), Text: yamledit.Decode(output.Data), Images: images[output.Name],
				HoldsSecret: output.Secret, SecretFields: secretFields(changes[output.Name]),
			})
		}
	}
	return files
}

// addRelease gives an owner what its chart has rendered.
func addRelease(owner *diff.Owner, u *walk.Unit) {
	owner.Namespace, owner.SecretFields = cmp.Or(u.Object.Spec("targetNamespace").Text(), owner.Ref.Namespace), nil
	owner.Chart, owner.Images = u.Release.Chart, nil
	// The unit has the same references in the same order, but at the place of the release.
	for i, image := range u.Release.Images {
		listed := u.Result.Images[i]
		listed.Object, listed.Field = image.InObject, image.InField
		owner.Images = append(owner.Images, listed)
	}
	var texts, crds []string
	for _, object := range u.Release.Objects {
		if object.IsCRD {
			crds = append(crds, object.Text)
			continue
		}
		texts = append(texts, object.Text)
		for _, root := range yamledit.Roots(object.Text, yamledit.NoLimits()) {
			addFields(owner, object, root)
		}
	}
	owner.Objects, owner.CRDs = yamledit.Join(texts), yamledit.Join(crds)
	// A render traces the secrets of valuesFrom. One that was substituted in the release may be too short for that.
	if inheritsSecret(u) {
		owner.HoldsSecret, owner.SecretFields = true, nil
	}
}

// addFields tells an owner which fields of a rendered object are made up or secret.
func addFields(owner *diff.Owner, object chart.Object, root *yamledit.Node) {
	for pointer, later := range object.Later {
		if n, isExact := follow(root, pointer); isExact {
			owner.Volatile = append(owner.Volatile, diff.Field{Object: kube.RefTo(root), Path: n.Path(root), Later: later})
		}
	}
	for _, pointer := range object.Secret {
		n, _ := follow(root, pointer)
		owner.SecretFields = append(owner.SecretFields, n.Path(root))
	}
	for _, pointer := range object.SecretKeys {
		n, _ := follow(root, pointer)
		owner.SecretKeys = append(owner.SecretKeys, n.Path(root))
	}
}

// follow returns the node that a JSON pointer names, or else the last one on the way to it.
func follow(n *yamledit.Node, pointer string) (found *yamledit.Node, isExact bool) {
	found, rest := n.Follow(kube.PointerSteps(pointer))
	return found, rest == nil
}

func secretFields(changes []transform.Change) (fields []string) {
	for _, change := range changes {
		if change.Secret {
			fields = append(fields, change.Field)
		}
	}
	return fields
}

// ownSecretFields returns where a unit's secrets went, or nil if some may have come by another way than its variables.
func ownSecretFields(u *walk.Unit) []string {
	if inheritsSecret(u) {
		return nil
	}
	return secretFields(u.Result.Changes)
}

// inheritsSecret reports whether a secret may have gone into what shapes a unit: its source, its patches or a chart's values.
func inheritsSecret(u *walk.Unit) bool {
	switch parent := u.Parent; {
	case u.Object == nil:
		return false
	case u.Object.Spec("sourceRef", "kind").Text() == "ExternalArtifact" && u.Output.Secret:
		return true
	case parent == nil: // It may apply itself.
		return putsSecretInto(u, u.Object.Ref())
	case !parent.IsKustomization(): // A template may have made anything of its inputs.
		return parent.Parent != nil && parent.Parent.Output.Secret || inheritsSecret(parent)
	default:
		return parent.Output.Secret && inheritsSecret(parent) || putsSecretInto(parent, u.Object.Ref())
	}
}

// putsSecretInto reports whether a unit substitutes a secret in an object. One in postBuild is still a variable, and does not count.
func putsSecretInto(u *walk.Unit, ref kube.Ref) bool {
	return slices.ContainsFunc(secretFieldsOf(u, ref), func(field string) bool { return !strings.HasPrefix(field, "spec.postBuild.") })
}

// secretFieldsOf returns the fields of an object in which a unit may have substituted a secret.
func secretFieldsOf(u *walk.Unit, ref kube.Ref) (fields []string) {
	if u.Result == nil {
		return nil
	}
	for _, change := range u.Result.Changes {
		isOther := func(other kube.Ref) bool { return other.String() == change.Object && !other.MayBe(ref) }
		if change.Secret && !slices.ContainsFunc(u.Names, isOther) {
			fields = append(fields, change.Field)
		}
	}
	return fields
}

// secretNames returns what a secret went into, of the texts that name a unit or its objects.
func secretNames(u *walk.Unit) (names []string) {
	if u.Object == nil {
		return nil
	}
	fields := secretFieldsOf(cmp.Or(u.Parent, u), u.Object.Ref())
	for _, field := range []string{"metadata.name", "metadata.namespace", "spec.targetNamespace", "spec.namePrefix", "spec.nameSuffix", "spec.releaseName"} {
		if slices.Contains(fields, field) {
			names = append(names, u.Object.Node.Get(strings.Split(field, ".")...).Text())
		}
	}
	if u.Release == nil {
		return names
	}
	for _, object := range u.Release.Objects {
		for _, pointer := range []string{"/metadata/name", "/metadata/namespace"} {
			if slices.Contains(object.Secret, pointer) {
				n, _ := follow(yamledit.FirstRoot(object.Text), pointer)
				names = append(names, n.Text())
			}
		}
	}
	return names
}
