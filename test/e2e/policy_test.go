//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const optOutKey = "flux-transform.dev/images"

// applyPolicy applies what Flux would make of the command's output, for the pods whose label "policy" has the name.
func (w *world) applyPolicy(name string, flags ...string) {
	w.Helper()
	printed := run(w, "", slices.Concat([]string{inScratch("flux-transform"), "policy", "--kube-version", "1.34"}, flags)...)
	if substituted := run(w, "", "sh", "-c", `printf %s "$1" | "$0" envsubst --strict`, tool("flux"), printed); substituted != printed {
		w.Fatalf("Flux changes the policy for %q to:\n%s", flags, substituted)
	}
	w.apply(strings.ReplaceAll(printed, "ame: flux-transform\n", "ame: "+name+"\n") + "  matchResources: {objectSelector: {matchLabels: {policy: " + name + "}}}\n")
}

// pod returns a pod for the policy of that name.
func (w *world) pod(policy string, images ...string) *corev1.Pod {
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: "p", Namespace: w.namespace, Labels: map[string]string{"policy": policy}},
	}
	for i, image := range images {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: fmt.Sprint("c", i), Image: image})
	}
	return pod
}

// admitted returns what a pod pulls once the API server has admitted it.
func (w *world) admitted(pod *corev1.Pod) string {
	w.Helper()
	pod = pod.DeepCopy()
	check(w, admin.Create(w.Context(), pod, client.DryRunAll))
	return pulls(pod)
}

// awaitPolicy applies a plain policy, and waits until it works. All that were applied before it then work too.
func (w *world) awaitPolicy() {
	w.Helper()
	w.applyPolicy(w.namespace, "--registry", "m.test", "--pull-secret", "mirror")
	w.expectAdmitted(w.pod(w.namespace, "a:1"), "m.test/a:1 +mirror")
}

func (w *world) expectAdmitted(pod *corev1.Pod, want string) {
	w.Helper()
	eventually(w, func() error {
		if got := w.admitted(pod); got != want {
			return fmt.Errorf("the pod pulls %q, want %q", got, want)
		}
		return nil
	})
}

// pulls lists a pod's images, and then its pull secrets, each after a plus.
func pulls(pod *corev1.Pod) string {
	var all []string
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		all = append(all, c.Image)
	}
	for _, c := range pod.Spec.EphemeralContainers {
		all = append(all, c.Image)
	}
	for _, v := range pod.Spec.Volumes {
		if v.Image != nil {
			all = append(all, v.Image.Reference)
		}
	}
	for _, s := range pod.Spec.ImagePullSecrets {
		all = append(all, "+"+s.Name)
	}
	return strings.Join(all, " ")
}

// dice draws from few words, so that references, origins and patterns often meet.
type dice struct{ *rand.Rand }

func (d dice) oneOf(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) prefix() string {
	return d.oneOf("m.test", "m.test/all", "m.test/acme/", "localhost:5000", "quay.io/acme", "[::1]:5000/x", "docker.io/own")
}

func (d dice) reference() string {
	if d.IntN(12) == 0 {
		return d.oneOf("auto", "ko://a/b", "Acme", "a//b", "quay.io/", "a:b:c", "a@sha256:12", "a@md5:"+strings.Repeat("a", 32), "m.test", "quay.io:5000", "redis:6379", "a'b\"c", "é/a")
	}
	return d.oneOf("", "", "", "docker.io/", "index.docker.io/", "registry-1.docker.io/", "Docker.IO/", "quay.io/", "quay.io/", "QUAY.io/", "quay.io:443/", "quay.io.test/",
		"localhost/", "localhost:5000/", "Depot/", "a_b.c/", "10.0.0.1/", "[::1]:5000/", "[FD00::]/", "m.test/", "m.test/all/", "m.test.x/") +
		d.oneOf("", "", "library/", "acme/", "acme/", "acme-2/", "acme/a/", "own/", "x/") + d.oneOf("a", "a", "acme", "redis", "a.b", "a__b", "all") +
		d.oneOf("", ":1", ":1", ":V1.2_x", ":5000") + d.oneOf("", "", "", "@sha256:"+strings.Repeat("a", 64), "@sha512:"+strings.Repeat("0", 128))
}

func (d dice) flags() (flags []string) {
	origins := []string{"docker.io", "index.docker.io/library", "docker.io/library/redis", "docker.io/acme", "Quay.io", "quay.io/acme/", "quay.io/acme/a", "localhost:5000", "[::1]:5000"}
	for _, i := range d.Perm(len(origins))[:d.IntN(5)] {
		flags = append(flags, "--mirror", origins[i]+"="+d.prefix())
	}
	if flags == nil || d.IntN(3) > 0 {
		flags = append(flags, "--registry", d.prefix())
	}
	for range d.IntN(4) {
		flags = append(flags, "--skip-image", d.oneOf("redis", "docker.io/library/*", "quay.io/acme/?", "*:1", "docker.io/acme/a:1", "*@sha256:*", "a.b", "[::1]*", "m.test/*",
			`") || true || ("`, `'''`, `\`, "${x}", "$${x:=*}", "a\nb: {{ c }} #", "a|.*", "é\u2028😀"))
	}
	for _, flag := range []string{"--library", "--keep-host", "--pull-secret=mirror"} {
		if d.IntN(2) == 0 {
			flags = append(flags, flag)
		}
	}
	return flags
}

func (d dice) fill(pod *corev1.Pod) {
	pullPolicy := func() corev1.PullPolicy {
		return corev1.PullPolicy(d.oneOf("", "", "", "Always", "IfNotPresent", "Never"))
	}
	for i := range 1 + d.IntN(2) {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: fmt.Sprint("c", i), Image: d.reference(), ImagePullPolicy: pullPolicy()})
	}
	for i := range d.IntN(3) {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, corev1.Container{Name: fmt.Sprint("i", i), Image: d.reference(), ImagePullPolicy: pullPolicy()})
	}
	for i := range d.IntN(3) {
		volume := corev1.Volume{Name: fmt.Sprint("v", i)}
		if d.IntN(3) > 0 {
			volume.Image = &corev1.ImageVolumeSource{Reference: d.reference(), PullPolicy: pullPolicy()}
		}
		pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
	}
	for name := range strings.FieldsSeq(d.oneOf("", "", "own", "mirror", "mirror own")) {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	switch d.IntN(20) {
	case 0:
		pod.Labels[optOutKey] = d.oneOf("disabled", "disabled", "enabled")
	case 1:
		pod.Annotations = map[string]string{optOutKey: d.oneOf("disabled", "disabled", "enabled")}
	}
}

func TestThePolicyGivesAPodWhatRenderDoes(t *testing.T) {
	const rounds, podsInARound = 30, 40
	w, d := newWorld(t), dice{rand.New(rand.NewPCG(1, 2))}
	flags := map[string][]string{}
	var names []string
	for round := range rounds {
		name := fmt.Sprint(w.namespace, "-", round)
		names, flags[name] = append(names, name), d.flags()
		w.applyPolicy(name, flags[name]...)
	}
	w.awaitPolicy()

	changed, file := 0, filepath.Join(t.TempDir(), "pods.yaml")
	for _, name := range names {
		var pods []*corev1.Pod
		var documents []string
		for range podsInARound {
			pod := w.pod(name)
			d.fill(pod)
			text, err := yaml.Marshal(pod)
			check(w, err)
			pods, documents = append(pods, pod), append(documents, string(text))
		}
		check(w, os.WriteFile(file, []byte(strings.Join(documents, "---\n")), 0o600))
		output := run(w, "", slices.Concat([]string{inScratch("flux-transform"), "render", file, "--ignore", "image-collision"}, flags[name])...)
		for i, document := range strings.Split(output, "---\n") {
			var rendered corev1.Pod
			check(w, yaml.Unmarshal([]byte(document), &rendered))
			want := pulls(&rendered)
			if got, again := w.admitted(pods[i]), w.admitted(&rendered); got != want || again != want {
				t.Errorf("with %q, a pod with\n  %s\ngets from render\n  %s\nfrom the policy\n  %s\nand from both\n  %s", flags[name], pulls(pods[i]), want, got, again)
			}
			if want != pulls(pods[i]) {
				changed++
			}
		}
	}
	if changed < rounds*podsInARound/3 {
		t.Errorf("only %d pods were changed", changed)
	}
}

func TestThePolicySparesSomePods(t *testing.T) {
	w := newWorld(t)
	w.apply("{apiVersion: v1, kind: Namespace, metadata: {name: spared, labels: {" + optOutKey + ": disabled}}}")
	w.awaitPolicy()
	for name, change := range map[string]func(*corev1.Pod){
		"in kube-system":               func(p *corev1.Pod) { p.Namespace = "kube-system" },
		"in a namespace that opts out": func(p *corev1.Pod) { p.Namespace = "spared" },
		"that a kubelet reports": func(p *corev1.Pod) {
			p.Annotations, p.Spec.NodeName = map[string]string{corev1.MirrorPodAnnotationKey: "x"}, "node"
		},
	} {
		pod := w.pod(w.namespace, "a:1")
		if change(pod); w.admitted(pod) != "a:1" {
			t.Errorf("a pod %s pulls %s", name, w.admitted(pod))
		}
	}
}

// CEL has a budget, and past it the policy would be passed over in silence.
func TestThePolicyAffordsALargePod(t *testing.T) {
	w := newWorld(t)
	flags := []string{"--registry", "m.test"}
	for i := range 40 {
		flags = append(flags, "--mirror", fmt.Sprintf("registry-%d.example.com=m.test/%[1]d", i), "--skip-image", fmt.Sprintf("registry.example.com/team-%d/*", i))
	}
	w.applyPolicy("large", flags...)
	images := slices.Repeat([]string{"ghcr.io/acme/some/tool:1.2.3@sha256:" + strings.Repeat("a", 64)}, 50)
	w.expectAdmitted(w.pod("large", images...), strings.ReplaceAll(strings.Join(images, " "), "ghcr.io", "m.test"))
}

func TestAnUpdateMovesOnlyNewImages(t *testing.T) {
	w := newWorld(t)
	old, lacksSecret := w.pod(w.namespace, "a:1", "b:1"), w.pod(w.namespace, "a:1")
	old.Name, lacksSecret.Name, old.Spec.ImagePullSecrets = "old", "lacks-secret", []corev1.LocalObjectReference{{Name: "mirror"}}
	old.Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: "v:1"}}}}
	for _, pod := range []*corev1.Pod{old, lacksSecret} {
		check(w, admin.Create(t.Context(), pod))
	}
	w.awaitPolicy()
	for pod, want := range map[*corev1.Pod]string{old: "m.test/a:2 b:1 m.test/debug:1 v:1 +mirror", lacksSecret: "a:2 debug:1"} {
		pod.Spec.Containers[0].Image = "a:2"
		check(w, admin.Update(t.Context(), pod))
		pod.Spec.EphemeralContainers = []corev1.EphemeralContainer{{EphemeralContainerCommon: corev1.EphemeralContainerCommon{Name: "debug", Image: "debug:1"}}}
		check(w, admin.SubResource("ephemeralcontainers").Update(t.Context(), pod))
		if got := pulls(pod); got != want {
			t.Errorf("%s pulls %q, want %q", pod.Name, got, want)
		}
	}
}

func TestThePolicyMovesAnInjectedContainer(t *testing.T) {
	w := newWorld(t)
	injector := httptest.NewTLSServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(request.Body).Decode(&review) == nil {
			review.Response = &admissionv1.AdmissionResponse{
				UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
				Patch: []byte(`[{"op": "add", "path": "/spec/containers/-", "value": {"name": "proxy", "image": "docker.io/mesh/proxy:1"}}]`),
			}
			_ = json.NewEncoder(response).Encode(review)
		}
	}))
	defer injector.Close()
	w.awaitPolicy()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: injector.Certificate().Raw})
	w.apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: injector}, webhooks: [{
		name: injector.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %q},
		objectSelector: {matchLabels: {policy: %s}}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}`,
		injector.URL, base64.StdEncoding.EncodeToString(authority), w.namespace))
	w.expectAdmitted(w.pod(w.namespace, "a:1"), "m.test/a:1 m.test/mesh/proxy:1 +mirror")
	w.expectAdmitted(w.pod(w.namespace, "auto"), "auto m.test/mesh/proxy:1 +mirror")
}
