package controller

import (
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
)

func TestInventory(t *testing.T) {
	record := kube.Ref{APIVersion: "dns.example.com/v1", Kind: "Record", Namespace: "shop", Name: "cache"}
	generated := kube.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: "settings-5g7h9k2m4b"}
	// Clusters hold this text, so every later release must read it.
	const stored = "v1:IbzH/18oSaY"
	if got := inventoryOf([]kube.Ref{generated, record, record}); got != stored {
		t.Errorf("the inventory is %s", got)
	}
	for ref, want := range map[kube.Ref]bool{
		record: true,
		{APIVersion: "dns.example.com/v2", Kind: "Record", Namespace: "shop", Name: "cache"}:  true,
		{APIVersion: "v1", Kind: "ConfigMap", Name: "settings-b4m2k9h7g5"}:                    true,
		{APIVersion: "v1", Kind: "ConfigMap", Name: "${unknown}"}:                             true,
		{APIVersion: "dns.example.com/v1", Kind: "Record", Namespace: "other", Name: "cache"}: false,
		{APIVersion: "v1", Kind: "Secret", Name: "settings"}:                                  false,
	} {
		if mayHold(stored, ref) != want || !mayHold("v2:", ref) {
			t.Errorf("%v: want %v, and true of a later format", ref, want)
		}
	}
}
