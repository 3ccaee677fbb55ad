package migrate

import (
	"fmt"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// needs warns, once for each, of what the installation must have before some Kustomizations are moved.
// all has every unit of their cluster, and appliers those that will apply a SourceTransform.
func needs(all, moved, appliers []*walk.Unit) (faults fault.List) {
	need := func(units []*walk.Unit, find func(k *yamledit.Node) *yamledit.Node, message, fix string) {
		units = slices.DeleteFunc(slices.Clone(units), func(u *walk.Unit) bool { return u.Object == nil || find(u.Object.Node) == nil })
		if len(units) == 0 {
			return
		}
		if len(units) > 1 {
			message += fmt.Sprintf(" (here and in %d more)", len(units)-1)
		}
		faults.Warn(units[0].Object.Place(find(units[0].Object.Node)), rules.Migrate, message, fix)
	}
	if !slices.ContainsFunc(all, holdsSidecar) {
		faults.Warn(transform.Place{}, rules.Migrate, "nothing here was seen to install the sidecar, which must run before the move is pushed",
			"install it, and give kustomize-controller --feature-gates=ExternalArtifact=true,CancelHealthCheckOnNewRevision=true")
	}
	need(moved, foreignReference, "the sidecar refuses a source or a dependency in another namespace by default", crossNamespaceFix)
	need(moved, secretReference, "variables come from a Secret, which the sidecar refuses by default in standalone mode",
		`in that mode, add the line "allowSecretVariables: true" to the chart's values`)
	need(appliers, func(k *yamledit.Node) *yamledit.Node { return k.Get("spec", "serviceAccountName") },
		"this account will apply SourceTransforms", "unless it has the role edit, admin or cluster-admin, let it write sourcetransforms.flux-transform.dev")
	return faults
}

// ChartNeeds warns of the first release that moves and whose chart the sidecar refuses by default.
func (t *Tree) ChartNeeds() fault.List {
	for _, u := range t.units {
		if !u.IsRelease() || !slices.Contains(t.moved, u.Parent) {
			continue
		}
		if faults := walk.CheckChartAccess(u.Object, kube.DefaultAccess(u.Parent.Object.Ref().Namespace, u.Parent.Object.Spec("serviceAccountName").Text())); faults != nil {
			return faults
		}
	}
	return nil
}

func holdsSidecar(u *walk.Unit) bool {
	return u.Built != nil && slices.ContainsFunc(u.Built.Objects, func(object *yamledit.Node) bool { return installs(object) == theSidecar })
}
