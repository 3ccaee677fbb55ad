package diff_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/kube"
)

func TestEachKindOfOwnerObeysOnlyItsOwnMarks(t *testing.T) {
	set := func(stream string) diff.Owner {
		return diff.Owner{Ref: kube.Ref{APIVersion: "fluxcd.controlplane.io/v1", Kind: "ResourceSet", Name: "s"}, Prune: true, Objects: stream}
	}
	owners := map[string]func(string) diff.Owner{"Kustomization": kustomization, "HelmRelease": release, "ResourceSet": set}
	for annotation, keeper := range map[string]string{
		"kustomize.toolkit.fluxcd.io/prune: disabled": "Kustomization",
		"helm.sh/hook: pre-install":                   "HelmRelease",
		"fluxcd.controlplane.io/prune: disabled":      "ResourceSet",
		"fluxcd.controlplane.io/prune: enabled":       "",
		"helm.sh/resource-policy: delete":             "",
	} {
		for kind, owner := range owners {
			want := diff.Pruned
			if kind == keeper {
				want = diff.Orphaned
			}
			if got := diff.Compare(side(owner(manifest("Pod/p", "annotations: {"+annotation+"}", ""))), side(owner(""))); got.Count(want) != 1 {
				t.Errorf("%s in a %s: want it %s, got %s", annotation, kind, want, got.List())
			}
		}
	}
}

func TestTheDeletionPolicyOfAKustomizationThatDoesNotPrune(t *testing.T) {
	for policy, want := range map[string]string{
		"":                   "orphaned  Pod/p  in Kustomization/a (prune is off)",
		"MirrorPrune":        "orphaned  Pod/p  in Kustomization/a (prune is off)",
		"WaitForTermination": "pruned    Pod/p  in Kustomization/a (goes with its owner)",
	} {
		owner := with(kustomization(objects("Pod/p")), func(o *diff.Owner) { o.DeletionPolicy, o.Prune = policy, false })
		check(t, diff.Compare(side(folder(objects("Kustomization/a")), owner), side(folder(""))).List(), "pruned    Kustomization/a  in root\n"+want)
	}
}

func TestARenderedChartIsKnownByItsOwnName(t *testing.T) {
	rendered := func(source, chart string) diff.Side {
		return side(folder(manifest("HelmRelease/r", "", "spec: {chartRef: {kind: OCIRepository, name: "+source+"}}")),
			with(release(objects("Pod/p")), func(o *diff.Owner) { o.Chart = chart }))
	}
	for chart, isReinstalled := range map[string]bool{"web": false, "other": true, "": false} {
		got := diff.Compare(rendered("a", "web"), rendered("b", chart))
		if strings.Contains(got.Text(), "since its chart's name changes") != isReinstalled || (got.Count(diff.Pruned) == 1) != isReinstalled {
			t.Errorf("from web to %q: got %s", chart, got.Text())
		}
	}
}
