package kube_test

import (
	"slices"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
)

func TestWhichReferencesMayBeToOneObject(t *testing.T) {
	ref := kube.Ref{APIVersion: "a.test/v1", Kind: "K", Namespace: "s", Name: "n"}
	for _, c := range []struct {
		other          kube.Ref
		mayBe, sameKey bool
	}{
		{kube.Ref{APIVersion: "a.test/v2", Kind: "K", Namespace: "s", Name: "n"}, true, true},
		{kube.Ref{Group: "a.test", Kind: "K", Namespace: "s", Name: "n"}, true, true},
		{kube.Ref{Group: "a.test", Kind: "K", Name: "n"}, true, false},
		{kube.Ref{Group: "a.test", Kind: "K", Name: "n"}.In("s"), true, true},
		{kube.Ref{Group: "a.test", Kind: "K", Namespace: "other", Name: "n"}.In("s"), false, false},
		{kube.Ref{Group: "a.test", Kind: "K", Namespace: "s", Name: "other"}, false, false},
		{kube.Ref{Group: "a.test", Kind: "Other", Namespace: "s", Name: "n"}, false, false},
		{kube.Ref{APIVersion: "v1", Kind: "K", Namespace: "s", Name: "n"}, false, false},
	} {
		if ref.MayBe(c.other) != c.mayBe || c.other.MayBe(ref) != c.mayBe {
			t.Errorf("%#v: MayBe is not %t both ways", c.other, c.mayBe)
		}
		if got := ref.Key() == c.other.Key(); got != c.sameKey {
			t.Errorf("%#v: equal keys: got %t", c.other, got)
		}
	}
}

func TestAGroupStandsForAnyVersion(t *testing.T) {
	for ref, want := range map[kube.Ref][]string{
		{APIVersion: "v1"}: {"v1"}, {APIVersion: "apps/v2"}: {"v2"}, {APIVersion: "apps/v2", Group: "apps"}: nil, {}: nil,
	} {
		if got := ref.Versions(); !slices.Equal(got, want) {
			t.Errorf("%#v: got %q, want %q", ref, got, want)
		}
	}
}

func TestOnlyTheCoreKindIsASecret(t *testing.T) {
	for ref, want := range map[kube.Ref]bool{
		{APIVersion: "v1", Kind: "Secret"}: true, {Kind: "secret"}: true,
		{APIVersion: "a.test/v1", Kind: "Secret"}: false, {Group: "a.test", Kind: "Secret"}: false, {Kind: "SecretList"}: false,
	} {
		if ref.IsSecret() != want {
			t.Errorf("%#v: want %t", ref, want)
		}
	}
}
