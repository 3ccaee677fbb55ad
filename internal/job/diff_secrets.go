package job

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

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
