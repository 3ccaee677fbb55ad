package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

const doesNotBuild = "it does not build"

// topOf returns the owner of what a job starts from. Its name is a path from the top of the repository.
func (r Request) topOf(settings config.Settings) Owner {
	return folder(settings.Name, r.pathOf(job.Inputs(settings)[0]))
}

func (r Request) pathOf(name string) string {
	return tree.Shorten(r.Repository.Dir, tree.Resolve(name))
}

// addJob adds what a job would apply to a side. top stands for the folder that it starts from.
func (r Request) addJob(side *Side, result *job.Result, top Owner) {
	side.Coverage = report.AddCoverage(side.Coverage, result.Coverage)
	side.Secrets.AddAll(result.Secrets)
	for _, u := range result.Units {
		side.Secrets.AddAll(u.Secrets)
		side.SecretNames = append(side.SecretNames, secretNames(u)...)
	}
	switch {
	case hasFailedWhole(result):
		top.Unseen = doesNotBuild
		side.Owners = append(side.Owners, top)
	case result.Settings.Builds():
		for _, u := range result.Units {
			if !u.IsRelease() || result.Settings.Charts {
				side.Owners = append(side.Owners, ownerOf(u, top))
			}
		}
	default:
		r.addRender(side, result, top.Target)
	}
}

// errorsOf returns the errors of a unit, but for those that say that it is not followed.
func errorsOf(u *walk.Unit) fault.List {
	own := u.Faults
	if u.Result != nil {
		own = slices.Concat(own, u.Result.Diagnostics)
	}
	return slices.DeleteFunc(own.Errors(), func(d transform.Diagnostic) bool { return d.Rule == rules.Skipped })
}

// hasFailedWhole reports whether a job's first unit has failed, or an error belongs to no unit.
// Without a file of variables, for example, each unit has wrong values.
func hasFailedWhole(result *job.Result) bool {
	inUnit := map[string]bool{}
	for i, u := range result.Units {
		for _, d := range errorsOf(u) {
			if i == 0 {
				return true
			}
			inUnit[d.Rule+d.Message] = true
		}
	}
	return slices.ContainsFunc(result.Diagnostics.Errors(), func(d transform.Diagnostic) bool { return d.Rule != rules.Skipped && !inUnit[d.Rule+d.Message] })
}

// ownerOf describes a unit. It starts from the owner of the job's folder.
func ownerOf(u *walk.Unit, owner Owner) Owner {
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
		owner.Images, owner.SecretFields = u.Result.Images, vars.SecretFields(u.Result.Changes)
	}
	switch {
	case len(errorsOf(u)) > 0:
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
	// Only a unit's own variables and a release's valuesFrom are traced. Any other secret masks all of the owner.
	if inheritsSecret(u) {
		owner.HoldsSecret, owner.SecretFields = owner.HoldsSecret || u.Release != nil, nil
	}
	return owner
}

// addRender adds the files of a job that runs no kustomize.
func (r Request) addRender(side *Side, result *job.Result, target string) {
	changes, images := map[string][]transform.Change{}, map[string][]transform.Image{}
	for _, change := range result.Changes {
		changes[change.File] = append(changes[change.File], change)
	}
	for _, image := range result.Images {
		images[image.File] = append(images[image.File], image)
	}
	var files []Owner
	for _, output := range result.Outputs {
		if output.Objects == 0 || layout.IsKustomizationFile(output.Name) {
			side.others[renderedFile{target, tree.Shorten(tree.Resolve("."), tree.Resolve(output.Name))}] = string(output.Data)
		}
		if output.Objects > 0 {
			file := folder(target, r.pathOf(output.Name))
			file.Objects, file.Images = yamledit.Decode(output.Data), images[output.Name]
			file.HoldsSecret, file.SecretFields = output.Secret, vars.SecretFields(changes[output.Name])
			files = append(files, file)
		}
	}
	side.Owners = append(side.Owners, byFolder(files)...)
}

// addRelease gives an owner what its chart has rendered.
func addRelease(owner *Owner, u *walk.Unit) {
	owner.Namespace, owner.SecretFields = cmp.Or(u.Object.Spec("targetNamespace").Text(), owner.Ref.Namespace), nil
	owner.Chart, owner.Images, owner.Volatile = u.Release.Chart, nil, map[Field]string{}
	owner.AsWritten, owner.PinnedSource = u.Rewrite()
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
}

// addFields tells an owner which fields of a rendered object are generated anew on each render, and which are secret.
func addFields(owner *Owner, object chart.Object, root *yamledit.Node) {
	for pointer, later := range object.Later {
		if n, rest := root.Follow(kube.PointerSteps(pointer)); rest == nil {
			owner.Volatile[Field{kube.RefTo(root), n.Path(root)}] = later
		}
	}
	for _, pointer := range object.Secret {
		owner.SecretFields = append(owner.SecretFields, kube.AtPointer(root, pointer).Path(root))
	}
	for _, pointer := range object.SecretKeys {
		owner.SecretKeys = append(owner.SecretKeys, kube.AtPointer(root, pointer).Path(root))
	}
}

// inheritsSecret reports whether a secret may have gone into what shapes a unit: its source, its patches or a chart's values.
func inheritsSecret(u *walk.Unit) bool {
	switch parent := u.Parent; {
	case u.Object == nil:
		return false
	case u.Object.Spec("sourceRef", "kind").Text() == "ExternalArtifact" && u.Output.Secret:
		return true
	case parent != nil && !parent.IsKustomization(): // A template or a chart may have made anything of its inputs.
		return u.Object.HoldsSecret() || parent.Parent != nil && parent.Parent.Output.Secret || inheritsSecret(parent)
	case parent != nil && parent.Output.Secret && inheritsSecret(parent):
		return true
	default: // A secret in postBuild is still a variable.
		return slices.ContainsFunc(secretFieldsOf(u), func(field string) bool { return !strings.HasPrefix(field, "spec.postBuild.") })
	}
}

// secretFieldsOf returns the fields of a unit's own object in which a secret may have been substituted.
func secretFieldsOf(u *walk.Unit) (fields []string) {
	applier := cmp.Or(u.Parent, u) // Without a parent, it may apply itself.
	if applier.Result == nil {
		return nil
	}
	for _, change := range applier.Result.Changes {
		isOther := func(other kube.Ref) bool { return other.String() == change.Object && !other.MayBe(u.Object.Ref()) }
		if change.Secret && !slices.ContainsFunc(applier.Names, isOther) {
			fields = append(fields, change.Field)
		}
	}
	return fields
}

// secretNames returns the names, prefixes and suffixes of a unit and its objects that a secret went into.
func secretNames(u *walk.Unit) (names []string) {
	if u.Object == nil {
		return nil
	}
	fields := secretFieldsOf(u)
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
				names = append(names, kube.AtPointer(yamledit.FirstRoot(object.Text), pointer).Text())
			}
		}
	}
	return names
}
