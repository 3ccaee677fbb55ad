package migrate

import (
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// unitOf returns the unit of a Kustomization that has no build.
func unitOf(t *testing.T, text string) *walk.Unit {
	t.Helper()
	manifests, unread := walk.ParseManifests("a.yaml", text)
	if len(manifests) != 1 {
		t.Fatalf("%s gives %v", text, unread)
	}
	return &walk.Unit{Object: manifests[0].Kustomization}
}

// expectFault wants one fault with that text in its message, or none if it is empty.
func expectFault(t *testing.T, faults fault.List, text string) {
	t.Helper()
	if len(faults) != min(len(text), 1) || text != "" && !strings.Contains(faults[0].Message, text) {
		t.Errorf("got %v, want %q", faults, text)
	}
}

func TestAParentMayNotChangeWhatGoesIntoTheBuild(t *testing.T) {
	const written = fromGit + ", path: a"
	for name, test := range map[string]struct{ built, field string }{
		"another order":  {"path: a, sourceRef: {name: git, kind: GitRepository}", ""},
		"the interval":   {written + ", interval: 1m", ""},
		"the variables":  {written + ", postBuild: {substitute: {a: b}}", ""},
		"a namespace":    {written + ", targetNamespace: b", ""},
		"another path":   {fromGit + ", path: b", "spec.path"},
		"no path":        {fromGit, "spec.path"},
		"another source": {"path: a, sourceRef: {kind: Bucket, name: git}", "spec.sourceRef"},
		"a prefix":       {written + ", namePrefix: b", "spec.namePrefix"},
		"a patch":        {written + ", patches: [{patch: a}]", "spec.patches"},
	} {
		t.Run(name, func(t *testing.T) {
			var faults fault.List
			k := child{parent: &walk.Unit{}, built: yamledit.FirstRoot(kustomization(test.built))}
			if ok := (&migration{faults: &faults}).newCluster(nil).checkPatches(unitOf(t, kustomization(written)).Object, k); ok != (test.field == "") {
				t.Errorf("it may be moved: %t", ok)
			}
			expectFault(t, faults, test.field)
		})
	}
}

func TestAKustomizationThatOptsOutStaysWithoutAWarning(t *testing.T) {
	for name, test := range map[string]struct {
		metadata, spec string
		stays          bool
		warning        string
	}{
		"an annotation": {"annotations: {flux-transform.dev/transform: disabled}", fromGit, true, ""},
		"a label":       {"labels: {flux-transform.dev/transform: disabled}", fromGit, true, ""},
		"another value": {"labels: {flux-transform.dev/transform: enabled}", fromGit, false, ""},
		"an obstacle":   {"labels: {}", "path: a", true, "team/a stays on stock Flux with all below it, since it lacks"},
		"both":          {"labels: {flux-transform.dev/transform: disabled}", "path: a", true, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var faults fault.List
			u := unitOf(t, strings.Replace(kustomization(test.spec), "name: a,", "name: a, "+test.metadata+",", 1))
			if got := (&migration{faults: &faults}).newCluster(nil).stays(t.Context(), u, nil); got != test.stays || faults.Failed() {
				t.Errorf("it stays: %t, with %v", got, faults)
			}
			expectFault(t, faults, test.warning)
		})
	}
}

func TestWhichArtifactsAnObjectMakes(t *testing.T) {
	for kind, names := range map[string][]string{"ExternalArtifact": {"a"}, "SourceTransform": {"a"}, "ArtifactGenerator": {"b", "c"}, "GitRepository": nil} {
		var want []kube.Ref
		for _, name := range names {
			want = append(want, kube.Ref{Kind: "ExternalArtifact", Namespace: "team", Name: name})
		}
		object := yamledit.FirstRoot("{kind: " + kind + ", metadata: {name: a, namespace: team}, spec: {artifacts: [{name: b}, {name: c}]}}")
		if got := artifactsOf(object); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", kind, got, want)
		}
	}
}
