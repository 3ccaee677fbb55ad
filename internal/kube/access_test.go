package kube_test

import (
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
)

func TestAccess(t *testing.T) {
	const no, yes, account = kube.Denied, kube.Allowed, kube.AsAccount
	for _, test := range []struct {
		name      string
		access    kube.Access
		namespace string
		// want has the permits for a source, a chart, a ConfigMap and a Secret.
		want [4]kube.Permit
	}{
		{"its own namespace", kube.DefaultAccess("team", ""), "team", [4]kube.Permit{yes, yes, yes, yes}},
		{"another tenant", kube.DefaultAccess("team", ""), "other", [4]kube.Permit{no, no, no, no}},
		{"with an account", kube.DefaultAccess("team", "reader"), "other", [4]kube.Permit{no, account, account, account}},
		{"from the controller's namespace", kube.DefaultAccess("flux-system", ""), "other", [4]kube.Permit{no, yes, no, no}},
		{"with references across namespaces", kube.Access{Namespace: "team", OtherNamespaces: true, Secrets: true}, "other", [4]kube.Permit{yes, yes, no, no}},
		{"without Secrets", kube.Access{Namespace: "team", ServiceAccount: "reader"}, "team", [4]kube.Permit{yes, yes, yes, no}},
	} {
		ref := func(kind string) kube.Ref { return kube.Ref{Kind: kind, Namespace: test.namespace, Name: "a"} }
		a := test.access
		if got := [4]kube.Permit{a.Source(ref("GitRepository")), a.Chart(ref("OCIRepository")), a.Values(ref("ConfigMap")), a.Values(ref("Secret"))}; got != test.want {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}
