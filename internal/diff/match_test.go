package diff

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
)

func TestPairing(t *testing.T) {
	// An object is written as owner:Kind/name.
	objects := func(list string) (all []*object) {
		for word := range strings.FieldsSeq(list) {
			owner, rest, _ := strings.Cut(word, ":")
			kind, name, _ := strings.Cut(rest, "/")
			all = append(all, &object{key: key{ref: kube.Ref{Kind: kind, Name: name}}, owner: &Owner{Ref: kube.Ref{Name: owner}}})
		}
		return all
	}
	written := func(o *object) string {
		if o == nil {
			return ""
		}
		return o.owner.Ref.Name + ":" + o.ref.String()
	}
	for name, c := range map[string]struct{ base, head, want string }{
		"the order does not count":    {"a:Pod/p a:Pod/q", "a:Pod/q a:Pod/p", "a:Pod/p>a:Pod/p a:Pod/q>a:Pod/q"},
		"the kind counts":             {"a:Pod/p", "a:Job/p", ">a:Job/p a:Pod/p>"},
		"another owner":               {"a:Pod/p", "b:Pod/p", "a:Pod/p>b:Pod/p"},
		"the same owner first":        {"a:Pod/p b:Pod/p", "c:Pod/p a:Pod/p", "a:Pod/p>a:Pod/p b:Pod/p>c:Pod/p"},
		"each object once":            {"a:Pod/p", "b:Pod/p c:Pod/p", ">c:Pod/p a:Pod/p>b:Pod/p"},
		"another hash":                {"a:Secret/s-2456789bcd", "a:Secret/s-fghkmt2456", "a:Secret/s-2456789bcd>a:Secret/s-fghkmt2456"},
		"another hash and owner":      {"a:Secret/s-2456789bcd", "b:Secret/s-fghkmt2456", ">b:Secret/s-fghkmt2456 a:Secret/s-2456789bcd>"},
		"a hash and none":             {"a:Secret/s", "a:Secret/s-fghkmt2456", ">a:Secret/s-fghkmt2456 a:Secret/s>"},
		"no generator makes the kind": {"a:Job/j-2456789bcd", "a:Job/j-fghkmt2456", ">a:Job/j-fghkmt2456 a:Job/j-2456789bcd>"},
		"the name before the owner": {
			"a:Secret/s-2456789bcd", "a:Secret/s-fghkmt2456 b:Secret/s-2456789bcd",
			">a:Secret/s-fghkmt2456 a:Secret/s-2456789bcd>b:Secret/s-2456789bcd",
		},
	} {
		var got []string
		for _, p := range match(objects(c.base), objects(c.head)) {
			got = append(got, written(p.before)+">"+written(p.after))
		}
		if slices.Sort(got); strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestFilesAreOwnedByTheirFolder(t *testing.T) {
	const pod, job = "{apiVersion: v1, kind: Pod, metadata: {name: a}}\n", "{apiVersion: batch/v1, kind: Job, metadata: {name: a}}\n"
	var files []Owner
	for _, file := range [][2]string{{"base/pod.yaml", pod}, {"prod/pod.yaml", pod}, {"base/job.yaml", job}, {"base/patch.yaml", pod}, {"chart/t.yaml", "a: ["}} {
		files = append(files, Owner{Ref: kube.Ref{Name: file[0]}, Objects: file[1]})
	}
	var got [][2]string
	for _, owner := range byFolder(files) {
		got = append(got, [2]string{owner.Ref.Name, owner.Objects})
	}
	if want := [][2]string{{"base", pod + "---\n" + job}, {"prod", pod}, {"base/patch.yaml", pod}}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhichKindsGetTheNamespaceOfTheirRelease(t *testing.T) {
	for kinds, want := range map[string]string{
		"Namespace Node PersistentVolume": "",
		"a.k8s.io/CustomResourceDefinition a.k8s.io/APIService a.k8s.io/ClusterRole a.k8s.io/ClusterRoleBinding a.k8s.io/CSIDriver": "",
		"a.k8s.io/StorageClass a.k8s.io/GatewayClass a.k8s.io/FlowSchema a.k8s.io/PriorityLevelConfiguration":                       "",
		"a.k8s.io/MutatingWebhookConfiguration a.k8s.io/ValidatingAdmissionPolicy a.k8s.io/MutatingAdmissionPolicyBinding":          "",
		"cert-manager.io/ClusterIssuer":                                 "",
		"PersistentVolumeClaim a.k8s.io/Role a.k8s.io/NetworkPolicy":    "ns",
		"a.test/Node a.test/MachineClass cluster.x-k8s.io/ClusterClass": "ns",
	} {
		for name := range strings.FieldsSeq(kinds) {
			group, kind := path.Split(name)
			if got := (&Owner{Namespace: "ns"}).keyOf(kube.Ref{Group: strings.TrimSuffix(group, "/"), Kind: kind}).ref.Namespace; got != want {
				t.Errorf("%s: got %q", name, got)
			}
		}
	}
}
