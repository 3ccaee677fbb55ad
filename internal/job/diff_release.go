package job

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/cluster"
	"github.com/flux-transform/flux-transform/internal/output/diff"
)

// addRelease gives an owner what its chart has rendered.
func addRelease(owner *diff.Owner, u *cluster.Unit) {
	owner.Namespace, owner.SecretFields = cmp.Or(u.Object.Spec("targetNamespace").Text(), owner.Ref.Namespace), nil
	var texts []string
	for _, object := range u.Release.Objects {
		texts = append(texts, object.Text)
		for _, root := range yamledit.Roots(object.Text, yamledit.NoLimits()) {
			for _, pointer := range object.Changing {
				if n, isExact := follow(root, pointer); isExact {
					owner.Volatile = append(owner.Volatile, diff.Field{Object: kube.RefTo(root), Path: n.Path(root)})
				}
			}
			for _, pointer := range object.Secret {
				n, _ := follow(root, pointer)
				owner.SecretFields = append(owner.SecretFields, n.Path(root))
			}
		}
	}
	owner.Objects = yamledit.Join(texts)
	// A render traces the secrets of valuesFrom. One that was substituted in the release may be too short for that.
	if inheritsSecret(u) {
		owner.HoldsSecret, owner.SecretFields = true, nil
	}
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// follow returns the node that a JSON pointer names, or else the last one on the way to it.
func follow(n *yamledit.Node, pointer string) (found *yamledit.Node, isExact bool) {
	for _, step := range strings.Split(pointer, "/")[1:] {
		next := n.Get(unescapePointer.Replace(step))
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
