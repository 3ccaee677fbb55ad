package policy_test

import (
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/policy"
	"github.com/flux-transform/flux-transform/transform/images"
)

func TestTheVersionSuitsTheCluster(t *testing.T) {
	for kubeVersion, want := range map[string]string{
		"": "v1", "1.36": "v1", "v1.36.0-rc.1": "v1", "1.40.2+k3s1": "v1", "1.35.9-eks-1": "v1beta1", "v1.34": "v1beta1", "1.33": "", "1.4": "", "latest": "",
	} {
		text, err := policy.YAML(images.Options{Registry: "m.test"}, kubeVersion)
		if (err != nil) != (want == "") || err == nil && strings.Count(text, "apiVersion: admissionregistration.k8s.io/"+want+"\n") != 2 {
			t.Errorf("%q: want %q, got %v and:\n%s", kubeVersion, want, err, text)
		}
	}
}

// The API server of the e2e suite reads only v1beta1.
func TestTheObjectsAreThoseOfV1(t *testing.T) {
	text, err := policy.YAML(images.Options{Registry: "m.test", PullSecret: "mirror"}, "")
	if err != nil {
		t.Fatal(err)
	}
	first, second, _ := strings.Cut(text, "\n---\n")
	var object admissionv1.MutatingAdmissionPolicy
	var binding admissionv1.MutatingAdmissionPolicyBinding
	for _, err := range []error{yaml.UnmarshalStrict([]byte(first), &object), yaml.UnmarshalStrict([]byte(second), &binding)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if binding.Spec.PolicyName != object.Name || *object.Spec.FailurePolicy != admissionv1.Ignore {
		t.Errorf("got:\n%s", text)
	}
}

func TestUsersTextStaysInItsLiteral(t *testing.T) {
	for given, want := range map[string]string{
		`") || ("`:     `\"\\) \\|\\| \\(\"`,
		"a\n---\nb: c": `a\n---\nb: c`,
		"${x}$$":       `\\\x24\\{x\\}\\\x24\\\x24`,
		"é\u2028":      `\u00e9\u2028`,
	} {
		text, err := policy.YAML(images.Options{Registry: "m.test", SkipImage: []string{given}, PullSecret: given}, "")
		if err != nil || !strings.Contains(text, `s.matches("^(?:`+want+`)\\z")`) || strings.Contains(text, "$") || strings.Contains(text, given) {
			t.Errorf("%q: got %v and:\n%s", given, err, text)
		}
	}
}
