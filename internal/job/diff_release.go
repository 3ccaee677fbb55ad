package job

import (
	"cmp"
	"strconv"

	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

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
	for _, step := range kube.PointerSteps(pointer) {
		next := n.Get(step)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Items()) {
			next = n.Items()[i]
		}
		if next == nil {
			return n, false
		}
		n = next
	}
	return n, true
}
