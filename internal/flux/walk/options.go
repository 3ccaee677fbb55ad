package walk

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// chooseOptions sets the user's options as they hold for v's unit.
func (v *view) chooseOptions() {
	w, options := v.walk, v.walk.options
	options.Variables, options.Always = v.Variables.Values, v.Variables.Substitutes
	options.OmitChanges = false // They show where a default stands in for a value that is not in Git.
	byDefault := w.SealsByDefault
	if w.Recursive {
		if options.Undefined == transform.UndefinedKeep && !v.Variables.IsPartial() && !v.isPending {
			options.Undefined = transform.UndefinedError
		}
		// Flux substitutes after it decrypts, so such a Kustomization keeps its postBuild.
		staysWithFlux := w.Relink != nil && v.Object != nil && v.Object.Spec("decryption") != nil
		options.Seal, byDefault = false, byDefault || options.Seal || staysWithFlux
		options.Schemas = v.schemas(options)
	}
	options.Values = v.valuesTypes(options)
	v.Options = vars.WithSeal(options, byDefault)
	vars.AddSecrets(&v.Secrets, options.Variables)
}

// crdKey names a CRD by the kind that it defines.
func crdKey(cluster, group, kind string) key {
	return key{cluster, kube.Ref{Group: group, Kind: kube.CRDKind, Name: kind}}
}

// schemas returns the user's schemas over the CRDs that other units apply for the kinds of this one.
func (v *view) schemas(options transform.Options) *schema.Catalog {
	catalog, asked := &schema.Catalog{}, map[key]bool{}
	for _, k := range v.promises {
		asked[k] = true // The transform finds a build's own CRDs.
	}
	for _, object := range v.Built.Objects {
		t := kube.TypeOf(object)
		t.APIVersion, t.Kind = v.Variables.guess(t.APIVersion), v.Variables.guess(t.Kind)
		k := crdKey(v.Cluster, t.Group(), t.Kind)
		if asked[k] || !strings.Contains(k.Group, ".") || !options.RepairTypes && (!options.Always || !object.HoldsPlaceholder()) {
			continue
		}
		asked[k] = true
		if crd := v.need(k); crd != nil {
			catalog.Include(crd.schemas())
		}
	}
	catalog.Include(options.Schemas)
	return catalog
}
