package diff

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
)

// fate is what becomes of an object that its owner no longer applies.
type fate struct {
	isDeleted bool
	reason    string
}

// pruner follows the garbage collection of kustomize-controller, Helm and Kubernetes.
type pruner struct {
	base, head *inventory
	fates      map[*object]fate
	// crds has the key of the base's CRD for each custom kind, under a key without a name.
	crds map[key]key
	// reinstalls has what changes of each HelmRelease that is uninstalled and installed anew.
	reinstalls map[key]string
}

func newPruner(base, head *inventory, pairs []pair) *pruner {
	p := &pruner{base: base, head: head, fates: map[*object]fate{}, crds: map[key]key{}, reinstalls: reinstalls(base, head, pairs)}
	for _, o := range base.objects {
		if spec := o.node.Get("spec"); o.ref.Kind == kube.CRDKind {
			p.crds[key{o.target, o.cluster, kube.Ref{Group: spec.Get("group").Text(), Kind: spec.Get("names", "kind").Text()}}] = o.key
		}
	}
	return p
}

// fateOf returns what becomes of an object of the base if its owner drops it.
func (p *pruner) fateOf(o *object) fate {
	if known, ok := p.fates[o]; ok {
		return known
	}
	// This ends a circle, such as a Kustomization in a Namespace that it applies: it starts no deletion.
	p.fates[o] = fate{}
	result := p.byOwner(o)
	if !result.isDeleted {
		if container := p.deletedContainer(o.key); container != "" {
			result = fate{true, "goes with its " + container}
		}
	}
	p.fates[o] = result
	return result
}

func (p *pruner) byOwner(o *object) fate {
	if marker := protection(o); marker != "" {
		return fate{reason: marker}
	}
	// An owner that stays prunes by its new spec.
	if owner := p.head.ownerOf[o.owner.id()]; owner != nil {
		if owner.Prune || owner.isRelease() {
			return fate{isDeleted: true}
		}
		return fate{reason: "prune is off"}
	}
	owner := o.owner
	hasParent := slices.ContainsFunc(p.base.byKey[owner.id()], func(definition *object) bool { return definition.owner != owner })
	switch policy := owner.DeletionPolicy; {
	case hasParent && !p.isDeleted(owner.id()):
		return fate{reason: "its owner is not pruned"}
	case owner.Suspend:
		return fate{reason: "its owner is suspended"}
	case policy == "Orphan":
		return fate{reason: "deletionPolicy is Orphan"}
	case policy == "Delete", policy == "WaitForTermination", owner.Prune, owner.isRelease():
		return fate{true, "goes with its owner"}
	default:
		return fate{reason: "prune is off"}
	}
}

// isDeleted reports whether an object of the base will be deleted from the cluster, if only to be made anew.
func (p *pruner) isDeleted(k key) bool {
	if slices.ContainsFunc(p.base.byKey[k], p.isReinstalled) {
		return true
	}
	return len(p.head.byKey[k]) == 0 && slices.ContainsFunc(p.base.byKey[k], func(o *object) bool {
		return !p.head.lacks(o.owner) && p.fateOf(o).isDeleted
	})
}

// deletedContainer returns the kind of the Namespace or CRD whose deletion takes an object along, or "".
func (p *pruner) deletedContainer(k key) string {
	namespace := key{k.target, k.cluster, kube.Ref{Kind: "Namespace", Name: k.ref.Namespace}}
	crd, isCustom := p.crds[key{k.target, k.cluster, kube.Ref{Group: k.ref.Group, Kind: k.ref.Kind}}]
	switch {
	case k.ref.Namespace != "" && p.isDeleted(namespace):
		return namespace.ref.Kind
	case isCustom && p.isDeleted(crd):
		return kube.CRDKind
	default:
		return ""
	}
}

// protection returns what keeps an object's owner from deleting it, or "". It
// reads the base, since that is what the object has in the cluster.
func protection(o *object) string {
	labels, annotations := o.node.Get("metadata", "labels"), o.node.Get("metadata", "annotations")
	switch {
	case o.isChartCRD:
		return "Helm keeps the CRDs of a chart's crds folder"
	case o.owner.isRelease() && annotations.Get("helm.sh/hook") != nil:
		return "Helm does not track hooks"
	case o.owner.isRelease() && annotations.Get("helm.sh/resource-policy").Text() == "keep":
		return "helm.sh/resource-policy: keep"
	case o.owner.isRelease():
		return ""
	}

	// Flux Operator's kinds have a mark of their own.
	if o.owner.Ref.APIGroup() == kube.OperatorGroup {
		if annotations.Get("fluxcd.controlplane.io/prune").Text() == kube.Disabled {
			return "fluxcd.controlplane.io/prune: disabled"
		}
		return ""
	}
	const group = kube.FluxKustomizationGroup
	for _, marker := range [][2]string{{group + "/prune", kube.Disabled}, {group + "/reconcile", kube.Disabled}, {group + "/ssa", "Ignore"}} {
		name, value := marker[0], marker[1]
		if strings.EqualFold(labels.Get(name).Text(), value) || strings.EqualFold(annotations.Get(name).Text(), value) {
			return name + ": " + value
		}
	}
	return ""
}

// danger ranks a kind by how much its deletion destroys.
func danger(kind string) int {
	return slices.Index([]string{"HelmRelease", "Kustomization", "StatefulSet", kube.CRDKind, "PersistentVolumeClaim", "PersistentVolume", "Namespace"}, kind)
}

// reinstalls follows ReleaseTargetChanged of helm-controller. It returns what changes of each release that this uninstalls.
func reinstalls(base, head *inventory, pairs []pair) map[key]string {
	causes := map[key]string{}
	for _, p := range pairs {
		o := p.before
		if o == nil || !kube.TypeOf(o.node).IsHelmRelease() || len(head.byKey[o.key]) == 0 {
			continue
		}
		successor := cmp.Or(p.after, head.byKey[o.key][0]) // Of two owners that applied it, one may keep it.
		before, after := base.installationOf(o), head.installationOf(successor)
		upgradesInPlace := successor.node.Get("spec", "upgrade", "chartNameChangeStrategy").Text() == "InPlaceUpdate"
		switch {
		case before.namespace != after.namespace:
			causes[o.key] = "target namespace"
		case before.storage != after.storage:
			causes[o.key] = "storage namespace"
		case before.name != after.name:
			causes[o.key] = "release name"
		case before.chart != after.chart && before.chart != "" && after.chart != "" && !upgradesInPlace:
			causes[o.key] = "chart's name"
		}
	}
	return causes
}

// installation is what Helm knows a release by. The chart is empty if its name is not known.
type installation struct{ name, namespace, storage, chart string }

func (in *inventory) installationOf(release *object) installation {
	spec, home := release.node.Get("spec"), release.ref.Namespace
	found := installation{name: kube.ReleaseName(release.node), namespace: cmp.Or(spec.Get("targetNamespace").Text(), home), storage: cmp.Or(spec.Get("storageNamespace").Text(), home)}
	if owner := in.ownerOf[release.key]; owner != nil && owner.Chart != "" {
		found.chart = owner.Chart
	} else if chart := spec.Get("chart", "spec"); chart.Get("sourceRef", "kind").Text() == "HelmRepository" {
		found.chart = path.Base(chart.Get("chart").Text()) // In a registry, it may lie in a folder.
	}
	return found
}

// isReinstalled reports whether an object of the base is deleted when its release is installed anew.
func (p *pruner) isReinstalled(o *object) bool {
	return p.reinstalls[o.owner.id()] != "" && protection(o) == ""
}
