package diff_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform"
)

const (
	fluxAPI = "kustomize.toolkit.fluxcd.io/v1"
	helmAPI = "helm.toolkit.fluxcd.io/v2"
)

// manifest returns an object named Kind/name or Kind/namespace/name, with more of its metadata and more fields.
func manifest(name, metadata, fields string) string {
	parts := strings.Split(name, "/")
	api := map[string]string{"Kustomization": fluxAPI, "HelmRelease": helmAPI, kube.CRDKind: "apiextensions.k8s.io/v1", "Widget": "a.test/v1"}[parts[0]]
	if len(parts) == 3 {
		metadata = "namespace: " + parts[1] + ", " + metadata
	}
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, %s}, %s}\n", cmp.Or(api, "v1"), parts[0], parts[len(parts)-1], metadata, fields)
}

func objects(names ...string) (stream string) {
	for _, name := range names {
		stream += manifest(name, "", "")
	}
	return stream
}

func folder(stream string) diff.Owner {
	return diff.Owner{Ref: kube.Ref{Name: "root"}, Prune: true, Objects: stream}
}

func kustomization(stream string) diff.Owner {
	return diff.Owner{Ref: kube.Ref{APIVersion: fluxAPI, Kind: "Kustomization", Name: "a"}, Prune: true, Objects: stream}
}

func release(stream string) diff.Owner {
	return diff.Owner{Ref: kube.Ref{APIVersion: helmAPI, Kind: "HelmRelease", Name: "r"}, Objects: stream}
}

func with(owner diff.Owner, change func(*diff.Owner)) diff.Owner {
	change(&owner)
	return owner
}

func side(owners ...diff.Owner) diff.Side { return diff.Side{Owners: owners} }

func check(t *testing.T, got, want string) {
	t.Helper()
	if strings.TrimSpace(got) != strings.TrimSpace(want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestWhatBecomesOfAnObject(t *testing.T) {
	noPrune := func(o *diff.Owner) { o.Prune = false }
	unseen := func(o *diff.Owner) { o.Unseen = "no source" }
	root, pod, empty := folder(objects("Kustomization/a")), kustomization(objects("Pod/p")), kustomization("")
	const rootPrunes = "pruned    Kustomization/a  in root\n"
	marked := manifest("Pod/a", "labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}", "") +
		manifest("Pod/b", "annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}", "") +
		manifest("Pod/c", "annotations: {kustomize.toolkit.fluxcd.io/ssa: ignore}", "") +
		manifest("Pod/d", "annotations: {helm.sh/resource-policy: keep}", "")
	crd := manifest(kube.CRDKind+"/widgets", "", "spec: {group: a.test, names: {kind: Widget}}")

	for name, c := range map[string]struct {
		base, head diff.Side
		want       string
	}{
		"the new spec decides": {side(pod), side(with(empty, noPrune)), "orphaned  Pod/p  in Kustomization/a (prune is off)"},
		"prune is turned on":   {side(with(pod, noPrune)), side(empty), "pruned    Pod/p  in Kustomization/a"},
		"markers of Flux": {side(kustomization(marked)), side(empty), `
pruned    Pod/d  in Kustomization/a
orphaned  Pod/a  in Kustomization/a (kustomize.toolkit.fluxcd.io/prune: disabled)
orphaned  Pod/b  in Kustomization/a (kustomize.toolkit.fluxcd.io/reconcile: disabled)
orphaned  Pod/c  in Kustomization/a (kustomize.toolkit.fluxcd.io/ssa: Ignore)`},
		"markers of Helm": {side(with(release(marked), func(o *diff.Owner) { o.CRDs = crd })), side(release("")), `
pruned    Pod/a  in HelmRelease/r
pruned    Pod/b  in HelmRelease/r
pruned    Pod/c  in HelmRelease/r
orphaned  CustomResourceDefinition/widgets  in HelmRelease/r (Helm keeps the CRDs of a chart's crds folder)
orphaned  Pod/d  in HelmRelease/r (helm.sh/resource-policy: keep)`},
		"a cascade": {side(root, kustomization(objects("HelmRelease/r")), release(objects("Pod/p", "PersistentVolumeClaim/v"))), side(folder("")), `
pruned    PersistentVolumeClaim/v  in HelmRelease/r (goes with its owner)
pruned    Kustomization/a  in root
pruned    HelmRelease/r  in Kustomization/a (goes with its owner)
pruned    Pod/p  in HelmRelease/r (goes with its owner)`},
		"the owner stays": {side(root, pod), side(with(folder(""), noPrune)), `
orphaned  Kustomization/a  in root (prune is off)
orphaned  Pod/p  in Kustomization/a (its owner is not pruned)`},
		"Orphan": {side(root, with(pod, func(o *diff.Owner) { o.DeletionPolicy = "Orphan" })), side(folder("")),
			rootPrunes + "orphaned  Pod/p  in Kustomization/a (deletionPolicy is Orphan)"},
		"Delete": {side(root, with(pod, func(o *diff.Owner) { o.DeletionPolicy, o.Prune = "Delete", false })), side(folder("")),
			rootPrunes + "pruned    Pod/p  in Kustomization/a (goes with its owner)"},
		"suspended": {side(root, with(pod, func(o *diff.Owner) { o.Suspend = true })), side(folder("")),
			rootPrunes + "orphaned  Pod/p  in Kustomization/a (its owner is suspended)"},
		"a root that applies itself": {side(kustomization(objects("Kustomization/a"))), side(),
			"pruned    Kustomization/a  in Kustomization/a (goes with its owner)"},
		"a Namespace and a CRD take objects along": {
			side(folder(objects("Namespace/ns", "Pod/ns/p")+crd), kustomization(objects("Widget/w"))),
			side(folder(objects("Pod/ns/p")), with(empty, noPrune)), `
pruned    Namespace/ns  in root
pruned    CustomResourceDefinition/widgets  in root
pruned    Pod/ns/p  in root (goes with its Namespace, although the head still has it)
pruned    Widget/w  in Kustomization/a (goes with its CustomResourceDefinition)`},
		"an owner in its own Namespace": {
			side(with(kustomization(objects("Namespace/ns")), func(o *diff.Owner) { o.Ref.Namespace = "ns" }), folder(objects("Kustomization/ns/a"))),
			side(with(folder(""), noPrune)), `
orphaned  Namespace/ns  in Kustomization/ns/a (its owner is not pruned)
orphaned  Kustomization/ns/a  in root (prune is off)`},
		"a move":                  {side(pod), side(empty, folder(pod.Objects)), "moved     Pod/p  from Kustomization/a to root (the old owner may prune it)"},
		"a safe move":             {side(pod), side(with(empty, noPrune), folder(pod.Objects)), "moved     Pod/p  from Kustomization/a to root"},
		"one of two owners drops": {side(pod, folder(pod.Objects)), side(empty, folder(pod.Objects)), "moved     Pod/p  from Kustomization/a to root (the old owner may prune it)"},
		"another cluster": {side(pod), side(with(pod, func(o *diff.Owner) { o.Cluster = "edge" })), `
pruned    Pod/p  in Kustomization/a
added     Pod/p  in Kustomization/a, cluster edge`},
		"a release's namespace": {
			side(with(release(objects("Pod/p", "Namespace/x")), func(o *diff.Owner) { o.Namespace = "ns" })), side(release(objects("Pod/ns/p", "Namespace/x"))),
			"changed   Pod/ns/p  in HelmRelease/r"},
		"a generator's hash": {side(folder(objects("ConfigMap/c-2456789bcd"))), side(folder(objects("ConfigMap/c-fghkmt2456"))), "changed   ConfigMap/c-fghkmt2456  in root"},
		"unseen in the head": {side(root, pod), side(with(folder(""), unseen)), ""},
		"unseen in the base": {side(with(folder(""), unseen)), side(root, pod), "unmatched  Kustomization/a  in root\nunmatched  Pod/p  in Kustomization/a\n"},
		"not listed":         {side(root, pod), side(root), ""},
		"not YAML":           {side(pod), side(kustomization("a: [")), ""},
	} {
		t.Run(name, func(t *testing.T) {
			result := diff.Compare(c.base, c.head)
			check(t, result.List(), c.want)
			if (c.want == "" || result.Count(diff.Unmatched) > 0) != strings.Contains(result.Text(), "Not compared:") {
				t.Errorf("got %s", result.Text())
			}
			if same := diff.Compare(c.base, c.base); same.Differs() {
				t.Errorf("the base differs from itself: %s", same.Text())
			}
		})
	}
}

func TestFields(t *testing.T) {
	pod := func(spec string) diff.Side {
		return side(folder(manifest("Pod/p", "", "spec: {"+spec+"}")))
	}
	check(t, diff.Compare(
		pod(`args: [a, c], env: [{name: A}, {name: B, value: x}, {name: C}], port: 80, same: {a: 'x', b: 0x10}, shape: [1], text: "a\nb\n", a.b/c: null`),
		pod(`args: [a, b, c], env: [{name: B, value: z}, {name: A}, {name: D}], port: "80", same: {b: 16, a: x}, shape: {}, text: "a\nc\n"`),
	).Text(), `
Changed (1):
  Pod/p  in root
    - spec["a.b/c"]: null
    + spec.args[1]: "b"
    - spec.env[name=C].name: "C"
    ~ spec.env[name=B].value: "x" -> "z"
    + spec.env[name=D].name: "D"
    ~ spec.env[*].name: ["A","B"] -> ["B","A"]
    ~ spec.port: 80 -> "80"
    - spec.shape[0]: 1
    + spec.shape: {}
    ~ spec.text:
        @@ -1,2 +1,2 @@
         a
        -b
        +c

Objects: 0 added, 1 changed, 0 removed`)
}

func TestImages(t *testing.T) {
	pulling := func(references ...string) diff.Side {
		owner := folder("")
		for _, object := range []string{"Pod/b", "Pod/a"} {
			for _, reference := range references {
				owner.Images = append(owner.Images, transform.Image{Place: transform.Place{Object: object}, Reference: reference})
			}
		}
		return side(owner)
	}
	check(t, diff.Compare(pulling("nginx:1", "redis:7", "gone:1"), pulling("redis:7", "busybox:1", "nginx:2")).Text(), `
Images:
  busybox:1 (new)  in Pod/a, Pod/b
  nginx:1 -> nginx:2  in Pod/a, Pod/b

No object differs`)
}

func TestSecretsAreMasked(t *testing.T) {
	for name, c := range map[string]struct {
		stream string
		owner  diff.Owner
		known  bool
	}{
		"a Secret":           {stream: manifest("Secret/s", "", `data: {a: VALUE}, stringData: {b: "x\nVALUE\n"}`)},
		"inside values":      {stream: manifest("HelmRelease/r", "", "spec: {values: {extra: [{kind: Secret, data: {a: VALUE}}]}}")},
		"inside text":        {stream: manifest("Pod/p", "", `a: "kind: Secret\ndata: {a: VALUE}"`)},
		"a patch":            {stream: manifest("Kustomization/k", "", "spec: {patches: [{target: {kind: Secret}, patch: VALUE}]}")},
		"a patch by pattern": {stream: manifest("Kustomization/k", "", "spec: {patches: [{target: {kind: 'Sec.*|Pod'}, patch: VALUE}]}")},
		"a patch by label":   {stream: manifest("Kustomization/k", "", "spec: {patches: [{target: {labelSelector: a}, patch: [{path: /data/a, value: VALUE}]}]}")},
		"a patch in text":    {stream: manifest("Pod/p", "", `a: "patch: [{op: add, path: /data/a, value: VALUE}]"`)},
		"a copy":             {stream: manifest("Secret/s", "", `stringData: {a: VALUE}`) + manifest("Pod/p", "", "a: x-VALUE") + objects("Pod/VALUE")},
		"a made key":         {stream: manifest("Pod/p", "", "a: {VALUE: 1}"), owner: diff.Owner{SecretKeys: []string{"a"}}},
		"an untraced key":    {stream: manifest("Pod/p", "", "data: {VALUE: 1}, l: [{name: VALUE}]"), owner: diff.Owner{HoldsSecret: true}},
		"anywhere":           {stream: manifest("Pod/p", "", "a: [VALUE]"), owner: diff.Owner{HoldsSecret: true}},
		"a known value":      {stream: manifest("Pod/VALUE", "", "") + manifest("Pod/p", "", "VALUE: x-VALUE, l: [{name: VALUE}]"), known: true},
		"known fields":       {stream: manifest("Pod/p", "", "a: {VALUE: 1}, l: [{name: VALUE}], text: 'k: VALUE'"), owner: diff.Owner{HoldsSecret: true, SecretFields: []string{"a", "l[0].name", "text.k"}}},
		"a substituted key":  {stream: manifest("Pod/p", "", "a: {key: VALUE}"), owner: diff.Owner{HoldsSecret: true, SecretFields: []string{"a.${K}"}}},
		"a name":             {stream: objects("Pod/VALUE"), owner: diff.Owner{HoldsSecret: true, SecretFields: []string{"metadata.name"}}},
	} {
		holding := func(value string) diff.Side {
			s := side(with(c.owner, func(o *diff.Owner) { o.Objects = strings.ReplaceAll(c.stream, "VALUE", value) }))
			if c.known {
				s.Secrets.Add(value)
			}
			return s
		}
		result := diff.Compare(holding("hunter"), holding("hunter-zq9"))
		if all := result.Text() + result.Markdown(1<<30) + result.JSON(); strings.Contains(all, "hunter") || strings.Contains(all, "zq9") || !strings.Contains(all, "(secret)") {
			t.Errorf("%s: got %s", name, result.Text())
		}
	}
}

func TestOtherFieldsOfAnOwnerWithSecretsAreShown(t *testing.T) {
	pod := func(fields string) diff.Side {
		return side(diff.Owner{Objects: manifest("Pod/p", "", fields), HoldsSecret: true, SecretFields: []string{"a"}})
	}
	if got := diff.Compare(pod("a: 1, ab: 1"), pod("a: 2, ab: 2")).Text(); !strings.Contains(got, "~ a: (secret) -> (secret)\n    ~ ab: 1 -> 2\n") {
		t.Errorf("got %s", got)
	}
}

func TestWhatAChartMakesUp(t *testing.T) {
	rendered := func(kind, first, later string) diff.Side {
		owner := release(manifest(kind+"/c", "", fmt.Sprintf("data: {a: %q}", first)))
		if later != "" {
			owner.Volatile = map[diff.Field]string{{Object: kube.Ref{APIVersion: "v1", Kind: kind, Name: "c"}, Path: "data.a"}: later}
		}
		return side(owner)
	}
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for _, c := range []struct {
		base, head diff.Side
		want       string
		differs    bool
	}{
		{rendered("Pod", "x", "y"), rendered("Pod", "z", "w"), "fields of Pod/c, which may hide a change: data.a", false},
		{rendered("Pod", "x", "y"), rendered("Pod", "z", ""), `data.a: (made up on each render) -> "z"`, true},
		{rendered("Pod", "1\nx", "1\ny"), rendered("Pod", "2\nz", "2\nw"), "+2\n         (made up on each render)", true},
		{rendered("Secret", encoded("1\nx"), "1\ny"), rendered("Secret", encoded("2\nx"), "2\ny"), "data.a: (secret) -> (secret)", true},
	} {
		if got := diff.Compare(c.base, c.head); got.Differs() != c.differs || !strings.Contains(got.Text(), c.want) {
			t.Errorf("want %q in %s", c.want, got.Text())
		}
	}
}

func TestAReleaseThatIsInstalledAnew(t *testing.T) {
	installed := func(spec string) diff.Side {
		owner := release(objects("Pod/x/p") + manifest("Pod/x/kept", "annotations: {helm.sh/resource-policy: keep}", ""))
		owner.Ref.Namespace = "ns"
		return side(folder(manifest("HelmRelease/ns/r", "", "spec: {"+spec+"}")), owner)
	}
	chart := func(name string) string {
		return "chart: {spec: {chart: " + name + ", sourceRef: {kind: HelmRepository}}}, "
	}
	for spec, cause := range map[string]string{
		chart("a") + "releaseName: other":                                "release name",
		chart("a") + "storageNamespace: other":                           "storage namespace",
		chart("a") + "targetNamespace: other, releaseName: r":            "target namespace",
		chart("a") + "targetNamespace: ns":                               "release name",
		chart("b"):                                                       "chart's name",
		chart("b") + "upgrade: {chartNameChangeStrategy: InPlaceUpdate}": "",
		chart("a") + "releaseName: r, storageNamespace: ns":              "",
	} {
		got := diff.Compare(installed(chart("a")), installed(spec))
		isSaid := strings.Contains(got.Text(), "uninstall HelmRelease/ns/r and install it anew, since its "+cause)
		if isSaid != (cause != "") || got.Count(diff.Pruned) != min(len(cause), 1) {
			t.Errorf("%s: got %s", spec, got.Text())
		}
	}
}

func TestAnImageIsMaskedIfEitherSideMayBeSecret(t *testing.T) {
	pulling := func(reference string, secretFields ...string) diff.Side {
		image := transform.Image{Place: transform.Place{Object: "Pod/p", Field: "image"}, Reference: reference}
		return side(diff.Owner{Images: []transform.Image{image}, SecretFields: secretFields})
	}
	for _, c := range []struct {
		base, head diff.Side
		want       string
	}{
		{pulling("a:1", "image"), pulling("a:2"), "(secret) -> (secret)"},
		{pulling("a:1"), pulling("a:2", "image"), "(secret) -> (secret)"},
		{side(), pulling("a:2", "image"), "(secret) (new)"},
		{pulling("a:1", "other"), pulling("b:2", "other"), "a:1 -> b:2"},
		{side(diff.Owner{Unseen: "no source"}), pulling("a:2"), "Not compared:"},
	} {
		if got := diff.Compare(c.base, c.head).Text(); !strings.HasPrefix(strings.TrimPrefix(got, "Images:\n  "), c.want) {
			t.Errorf("want %s in %s", c.want, got)
		}
	}
}

func TestAReleaseThatMovesIsInstalledAnewToo(t *testing.T) {
	named := func(name string) string { return manifest("HelmRelease/r", "", "spec: {releaseName: "+name+"}") }
	for name, c := range map[string][2]diff.Side{
		"to another owner":           {side(folder(named("a"))), side(kustomization(named("b")))},
		"to the other of two owners": {side(folder(named("a")), kustomization(named("b"))), side(folder(""), kustomization(named("b")))},
	} {
		if got := diff.Compare(c[0], c[1]).Text(); !strings.Contains(got, "since its release name changes") {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
