package walk

import (
	"cmp"
	"context"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/generate"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// instanceMaker gives the source and the Kustomization that Flux Operator makes for a FluxInstance.
type instanceMaker struct{}

func (instanceMaker) make(ctx context.Context, v *view) {
	if v.Object.Spec("sync").IsNull() {
		return
	}
	instance := v.settled([]string{"sync"})
	if instance == nil {
		return
	}
	v.Object = instance
	for _, o := range v.syncObjects(ctx, instance) {
		v.give(o)
	}
}

func (v *view) syncObjects(ctx context.Context, instance *Object) (objects []*Object) {
	files, place := source.Empty(), instance.Place(instance.Spec("sync"))
	err := files.Add("sync.yaml", source.File{Path: place.File}.WithData([]byte(generate.Sync(instance.Spec(), instance.key.Namespace))))
	patches, jsonErr := yamledit.FromJSON(generate.SyncPatches(instance.Spec()))
	if err = cmp.Or(err, jsonErr); err != nil {
		v.Faults.Error(place, rules.Generator, err.Error(), "")
		return nil
	}
	atPatches := func(*yamledit.Node) transform.Place { return instance.Place(instance.Spec("kustomize", "patches")) }
	built, faults := v.walk.Builder.Build(ctx, kustomize.Request{Source: files, Dir: ".", Flux: &kustomize.Flux{Object: patches, Locate: atPatches}, Secrets: v.Secrets})
	for _, d := range faults {
		d.Place, d.Source = atPatches(nil), ""
		v.Faults = append(v.Faults, d)
	}
	for i := 0; built != nil && i < len(built.Objects); i++ {
		o := &Object{Node: built.Objects[i], key: key{instance.key.cluster, refTo(built.Objects[i])}, isPending: instance.isPending}
		o.locate = func(n *yamledit.Node) transform.Place {
			return instance.locate(cmp.Or(instance.Spec("sync", n.Key().Text()), instance.Spec("sync")))
		}
		if instance.holdsSecret(instance.Spec()) {
			o.isSecret = func(n *yamledit.Node) bool { return v.Secrets.In(n.Value) }
		}
		objects = append(objects, o)
	}
	return objects
}
