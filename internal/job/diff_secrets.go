package job

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/flux/cluster"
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
func ownSecretFields(u *cluster.Unit) []string {
	if inheritsSecret(u) {
		return nil
	}
	return secretFields(u.Result.Changes)
}

// inheritsSecret reports whether a secret may have gone into what shapes a unit: its source, its patches or a chart's values.
func inheritsSecret(u *cluster.Unit) bool {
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
func putsSecretInto(u *cluster.Unit, ref kube.Ref) bool {
	return u.Result != nil && slices.ContainsFunc(u.Result.Changes, func(change transform.Change) bool {
		isOther := func(other kube.Ref) bool { return other.String() == change.Object && !other.MayBe(ref) }
		return change.Secret && !strings.HasPrefix(change.Field, "spec.postBuild.") && !slices.ContainsFunc(u.Names, isOther)
	})
}
