package diff

import (
	"cmp"
	"path"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// reinstalls follows ReleaseTargetChanged of helm-controller. It returns what changes of each release that this uninstalls.
func reinstalls(base, head *inventory) map[key]string {
	causes := map[key]string{}
	for _, o := range base.objects {
		if o.ref.Kind != "HelmRelease" || o.ref.Group != "helm.toolkit.fluxcd.io" || len(head.byKey[o.key]) == 0 {
			continue
		}
		// Of two owners that apply it, the same one is compared.
		successor := head.byKey[o.key][0]
		for _, other := range head.byKey[o.key] {
			if other.owner.id() == o.owner.id() {
				successor = other
			}
		}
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
	spec, name, home := release.node.Get("spec"), release.ref.Name, release.ref.Namespace
	target := given(spec.Get("targetNamespace"))
	if target != "" {
		name = target + "-" + name
	}
	found := installation{name: cmp.Or(given(spec.Get("releaseName")), name), namespace: cmp.Or(target, home), storage: cmp.Or(given(spec.Get("storageNamespace")), home)}
	if owner := in.ownerOf[release.key]; owner != nil && owner.Chart != "" {
		found.chart = owner.Chart
	} else if chart := spec.Get("chart", "spec"); chart.Get("sourceRef", "kind").Text() == "HelmRepository" {
		found.chart = path.Base(chart.Get("chart").Text()) // In a registry, it may lie in a folder.
	}
	return found
}

func given(n *yamledit.Node) string {
	if n.IsNull() {
		return ""
	}
	return n.Text()
}

// isReinstalled reports whether an object of the base is deleted when its release is installed anew.
func (p *pruner) isReinstalled(o *object) bool {
	return p.reinstalls[o.owner.id()] != "" && protection(o) == ""
}
