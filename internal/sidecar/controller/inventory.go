package controller

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/object"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/kube"
)

// An inventory is a stored format: its version, then in base64 a short hash of
// each object. Two objects with one hash can only keep an artifact back.
const (
	inventoryVersion = "v1:"
	hashSize         = 4
)

// withoutHash keeps a generated object one object as its content changes.
func withoutHash(ref kube.Ref) kube.Ref {
	if ref.Kind == kindConfigMap || ref.Kind == kindSecret {
		ref.Name = kube.WithoutHash(ref.Name)
	}
	return ref
}

func hashOf(ref kube.Ref) string {
	sum := sha256.Sum256([]byte(ref.APIGroup() + "/" + withoutHash(ref).String()))
	return string(sum[:hashSize])
}

func inventoryOf(objects []kube.Ref) string {
	hashes := make([]string, len(objects))
	for i, ref := range objects {
		hashes[i] = hashOf(ref)
	}
	slices.Sort(hashes)
	return inventoryVersion + base64.RawStdEncoding.EncodeToString([]byte(strings.Join(slices.Compact(hashes), "")))
}

// mayHold is also true if the inventory or the object's name cannot be read.
func mayHold(inventory string, ref kube.Ref) bool {
	encoded, ok := strings.CutPrefix(inventory, inventoryVersion)
	hashes, err := base64.RawStdEncoding.DecodeString(encoded)
	if !ok || err != nil || strings.Contains(ref.String(), "${") {
		return true
	}
	wanted := hashOf(ref)
	for hash := range slices.Chunk(hashes, hashSize) {
		if string(hash) == wanted {
			return true
		}
	}
	return false
}

// checkNothingIsDropped refuses a render that holds back an object which Flux would then prune.
func (a *attempt) checkNothingIsDropped(ctx context.Context, r *rendering) error {
	held := r.session.Held()
	if len(held) == 0 {
		return nil
	}
	applied, err := a.appliedObjects(ctx)
	if err != nil {
		return err
	}
	status := a.object.Status
	for _, h := range held {
		if status.Artifact != nil && mayHold(status.Inventory, h.Object) || slices.ContainsFunc(applied, withoutHash(h.Object).MayBe) {
			return awaited.fail(v1alpha1.WaitingForValueReason,
				"nothing new is published, since Flux would prune an object that has lost its value: %s", r.findings.waits)
		}
	}
	return nil
}

// appliedObjects lists what the Kustomizations that use this SourceTransform, or may be about to, have applied.
func (a *attempt) appliedObjects(ctx context.Context) ([]kube.Ref, error) {
	var list kustomizev1.KustomizationList
	if err := a.client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var applied []kube.Ref
	for i := range list.Items {
		k := &list.Items[i]
		if k.Status.Inventory == nil || k.Namespace != a.object.Namespace && sourceOfKustomization(k) != outputOf(a.object) {
			continue
		}
		for _, entry := range k.Status.Inventory.Entries {
			if id, err := object.ParseObjMetadata(entry.ID); err == nil {
				applied = append(applied, withoutHash(kube.Ref{Namespace: id.Namespace, Name: id.Name, Group: id.GroupKind.Group, Kind: id.GroupKind.Kind}))
			}
		}
	}
	return applied, nil
}
