package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/lint/postbuild"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// check finds what a SourceTransform cannot take over, and what it needs of its controller.
func check(k *walk.Object) (faults fault.List) {
	switch obstacle := inSpec(k.Node); {
	case !isOwnDocument(k, &faults):
	case k.Ref().Name == "":
		faults.Error(k.Place(), rules.Migrate, "the Kustomization lacks its name", "pass it as the cluster has it")
	case obstacle != nil:
		faults.Error(k.Place(), rules.Migrate, "the Kustomization cannot be moved, since "+obstacle.Why, obstacle.Fix)
	case looksMoved(k.Node):
		faults.Error(k.Place(k.Spec("sourceRef")), rules.Migrate, "its source is an ExternalArtifact of its own name, so it may have been migrated already", "")
	}
	if namespace := foreignReference(k.Node); namespace != nil {
		faults.Warn(k.Place(namespace), rules.Migrate, "a SourceTransform may refer to another namespace only if its controller allows that", crossNamespaceFix)
	}
	return faults
}

// isOwnDocument reports whether a Kustomization is a whole document, as a rewrite needs. If not, it adds a fault.
func isOwnDocument(k *walk.Object, faults *fault.List) bool {
	if k.Node.Parent() != nil {
		faults.Error(k.Place(), rules.Migrate, "the Kustomization is an item of a list", "give it a document of its own")
	}
	return k.Node.Parent() == nil
}

// differences lists where the objects of a Kustomization's SourceTransform would differ from stock Flux's, or where that is not known.
func differences(ctx context.Context, k *walk.Object, u *walk.Unit, userGaveValues bool) fault.List {
	const passValues = "pass the cluster's values: --vars-file, or --secret-vars-file <(kubectl get secret NAME -o yaml)"
	changes, postBuild := postbuild.Differences(ctx, u), k.Node.Get("spec", "postBuild")
	for _, source := range u.Variables.Required() {
		if !userGaveValues && strings.Contains(u.Built.Text(), "${") {
			changes.Error(k.Place(postBuild.Get("substituteFrom")), rules.Migrate, "the results cannot be compared without the values of "+source, passValues)
		}
	}
	if u.Variables.IsPartial() && !changes.Failed() {
		changes = append(changes, fault.List(u.Result.Diagnostics).Errors()...)
	}
	if postBuild.Get("substituteFrom").Items() != nil && !u.Variables.Substitutes && placeholder.Present(u.Built.Text()) {
		changes.Error(k.Place(postBuild), rules.Migrate, "its sources give no variable, so Flux substitutes nothing, and a SourceTransform would", passValues)
	}
	for _, object := range u.Built.Objects {
		checkObject(u.Built, object, &changes)
	}
	return changes
}

func checkObject(built *kustomize.Built, object *yamledit.Node, changes *fault.List) {
	place := func(n *yamledit.Node) transform.Place {
		place := built.Locate(n, kustomize.WholeNode)
		place.Object = kube.Name(object)
		return place
	}
	if annotation := object.Get("metadata", "annotations", live.Annotation); annotation != nil {
		changes.Error(place(annotation), rules.Migrate, "Flux ignores this annotation, and a SourceTransform carries it out", "set spec.serviceAccountName in the SourceTransform")
	}
	name := object.Get("metadata", "name")
	for entry := range kube.Data(object) {
		if kube.IsEncryptedText(entry.Value) && kube.TypeOf(object).IsCore("Secret") && kube.WithoutHash(name.Text()) != name.Text() {
			changes.Error(place(name), rules.Migrate, "the generated Secret gets another name, since Flux hashes its file after decrypting it",
				"write the SourceTransform without spec.build, so that Flux still builds")
			return
		}
	}
}

// warnOfNeeds warns, once for each, of what the installation must have before the Kustomizations are moved.
func (c *cluster) warnOfNeeds() {
	if c.moved == nil {
		return
	}
	need := func(units []*walk.Unit, find func(k *yamledit.Node) *yamledit.Node, message, fix string) {
		units = slices.DeleteFunc(slices.Clone(units), func(u *walk.Unit) bool { return u.Object == nil || find(u.Object.Node) == nil })
		if len(units) == 0 {
			return
		}
		if len(units) > 1 {
			message += fmt.Sprintf(" (here and in %d more)", len(units)-1)
		}
		c.faults.Warn(units[0].Object.Place(find(units[0].Object.Node)), rules.Migrate, message, fix)
	}
	if !slices.ContainsFunc(c.units, holdsSidecar) {
		c.faults.Warn(transform.Place{}, rules.Migrate, "nothing here was seen to install the sidecar, which must run before the move is pushed",
			"install it, and give kustomize-controller --feature-gates=ExternalArtifact=true,CancelHealthCheckOnNewRevision=true")
	}
	need(c.moved, foreignReference, "the sidecar refuses a source or a dependency in another namespace by default", crossNamespaceFix)
	need(c.moved, secretReference, "variables come from a Secret, which the sidecar refuses by default in standalone mode",
		`in that mode, add the line "allowSecretVariables: true" to the chart's values`)
	need(c.appliers, func(k *yamledit.Node) *yamledit.Node { return k.Get("spec", "serviceAccountName") },
		"this account will apply SourceTransforms", "unless it has the role edit, admin or cluster-admin, let it write sourcetransforms.flux-transform.dev")
	// One release is enough to show that the sidecar refuses charts by default.
	for _, u := range c.units {
		if !c.Settings.Charts || !u.IsRelease() || !slices.Contains(c.moved, u.Parent) {
			continue
		}
		if faults := walk.CheckChartAccess(u.Object, kube.DefaultAccess(u.Parent.Object.Ref().Namespace, u.Parent.Object.Spec("serviceAccountName").Text())); faults != nil {
			*c.faults = append(*c.faults, faults...)
			return
		}
	}
}

func holdsSidecar(u *walk.Unit) bool {
	return u.Built != nil && slices.ContainsFunc(u.Built.Objects, func(object *yamledit.Node) bool { return installs(object) == theSidecar })
}
