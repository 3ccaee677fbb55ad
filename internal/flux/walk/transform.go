package walk

import (
	"context"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// transform fills in the output, and gives the objects as they are after substitution
// and before mirroring: other units take variables and patches from them, and mirror their own images.
func (v *view) transform(ctx context.Context) {
	var objects []*yamledit.Node
	v.Result, objects = v.apply(ctx, v.Options)
	v.Variables.Explain(v.Result, v.walk.options.Always)
	if v.walk.Recursive && v.Object != nil {
		v.advisePostBuild()
	}
	isPending := v.leavesWork()
	if v.Result.Err() == nil {
		v.Output = v.Result.Files[0]
		v.Output.Secret = v.Output.Secret || v.isSecret
		v.documents = sync.OnceValue(func() map[kube.Ref]string {
			byName := map[kube.Ref]string{}
			for i, document := range yamledit.Split(string(v.Result.Files[0].Data)) {
				byName[v.Names[i].Key().In(defaultNamespace)] = document.Text
			}
			return byName
		})
	} else if v.walk.Recursive {
		// What can be known all the same is passed on, so that one run reports all faults.
		lenient := v.Options
		lenient.Undefined, lenient.Seal, lenient.Images, lenient.ListImages = transform.UndefinedKeep, false, images.Options{}, false
		_, objects = v.apply(ctx, lenient)
		isPending = v.Variables.Substitutes
		for _, object := range objects {
			if isPending && !v.Variables.IsPartial() && kube.TypeOf(object).IsFluxKustomization() && !kube.IsEncrypted(object) {
				dropPlaceholders(object.Get("spec", "patches"))
			}
		}
	}
	for i, object := range objects {
		if object != nil && (v.walk.Recursive || v.walk.Charts != nil) {
			v.giveBuilt(object, v.Built.Objects[i], isPending)
		}
	}
}

// dropPlaceholders puts nothing in the place of undefined variables, as Flux before 2.9 does.
// One in a child's patch then does not keep that child from being checked.
func dropPlaceholders(patches *yamledit.Node) {
	for n := range patches.Scalars() {
		var edits []yamledit.Edit
		for _, token := range placeholder.All(n.Value) {
			edits = append(edits, yamledit.Edit{Start: token.Start, End: token.End})
		}
		n.Value = yamledit.Apply(n.Value, edits) // A snapshot has no text to edit.
	}
}

// apply transforms the build. It also returns, at the index of each built object that other tasks may read, that object after substitution.
func (v *view) apply(ctx context.Context, options transform.Options) (*transform.Result, []*yamledit.Node) {
	text := v.Built.Text()
	documents, objects := yamledit.Split(text), make([]*yamledit.Node, len(v.Built.Objects))
	v.Names = make([]kube.Ref, len(objects))
	for i, object := range v.Built.Objects {
		// The transform passes over these, or has nothing to change in them.
		if t := kube.TypeOf(object); kube.IsEncrypted(object) || t.IsKustomizeFile() || t.IsCRD() {
			objects[i], v.Names[i] = object, kube.RefTo(object)
		}
	}
	var mutex sync.Mutex
	hooks.Of(&options).Substituted = func(object *yamledit.Node) (leavesImages bool) {
		i := sort.Search(len(documents), func(i int) bool { return documents[i].Offset > object.Offset() }) - 1
		mutex.Lock()
		defer mutex.Unlock()
		if v.Object != nil && v.walk.Recursive {
			addCommonMetadata(object, v.Object.Spec("commonMetadata"))
		}
		v.Names[i] = kube.RefTo(object)
		if matters(v.Names[i]) {
			objects[i] = object.Snapshot()
		}
		return (options.Images.HasMirror() || options.ListImages) && v.mirrorsItself(object)
	}
	return v.Built.Transform(ctx, text, options), objects
}

// addCommonMetadata adds the labels and annotations of commonMetadata. As in Flux, it comes after substitution.
func addCommonMetadata(object, common *yamledit.Node) {
	for _, field := range []string{"labels", "annotations"} {
		for name, value := range common.Get(field).Entries() {
			// An entry that is not known, or that a second pass by Flux would read, is left for Flux to add.
			if !placeholder.Present(name.Value+value.Text()) && !isOpaque(value.Text()) && !value.IsNull() {
				object.Add([]string{"metadata", field, name.Value}, value.Text())
			}
		}
	}
}

// noteSkipping tells the parent that an object is not followed, so that the parent mirrors the images in it.
func (v *view) noteSkipping() {
	if v.Skipped {
		v.give(&Object{key: v.Object.key.about(skipping), state: state{text: "skipped"}})
	}
}

// mirrorsItself reports whether the images that an object names are mirrored in the output of its own unit.
func (v *view) mirrorsItself(object *yamledit.Node) bool {
	k, spec := key{cluster: v.Cluster, Ref: refTo(object)}, object.Get("spec")
	if kindOf(k.Ref) == releaseKind {
		return v.walk.Charts != nil
	}
	if k.Group == "" && v.walk.Charts != nil {
		return v.holdsValues(k, object)
	}
	if !v.walk.Recursive || kindOf(k.Ref) != kustomizationKind {
		return false
	}
	mayNameImages := slices.ContainsFunc(append(kustomize.Fields(), "postBuild"), func(field string) bool { return spec.Get(field) != nil && spec.Get(field).Kind != yamledit.Scalar })
	return mayNameImages && v.get(k.about(skipping)) == nil
}

// chooseOptions sets the user's options as they hold for v's unit.
func (v *view) chooseOptions() {
	w, options := v.walk, v.walk.options
	options.Variables, options.Always = v.Variables.Values, v.Variables.Substitutes
	options.OmitChanges = false                    // They show where a default stands in for a value that is not in Git.
	if v.FromChart != nil && !options.ListImages { // Its images are listed, and stay.
		options.Images, options.ListImages = images.Options{ImagePath: options.Images.ImagePath}, true
	}
	byDefault := w.SealsByDefault
	if w.Recursive {
		if v.FromChart != nil && options.Undefined != transform.UndefinedEmpty { // It has no output, so what only the cluster knows may stay open.
			options.Undefined = transform.UndefinedKeep
		}
		if options.Undefined == transform.UndefinedKeep && !v.Variables.IsPartial() && !v.isPending {
			options.Undefined = transform.UndefinedError
		}
		// Flux substitutes after it decrypts, so such a Kustomization keeps its postBuild.
		staysWithFlux := w.Relink != nil && v.Object != nil && v.Object.Spec("decryption") != nil
		options.Seal, byDefault = false, byDefault || options.Seal || staysWithFlux
		options.Schemas = v.schemas(options)
	}
	hooks.Of(&options).Values = v.typesOption(options)
	if v.isSecret {
		hooks.Of(&options).Secrets = v.Secrets.Clone()
	}
	v.Options = vars.WithSeal(options, byDefault)
	vars.AddSecrets(&v.Secrets, options.Variables)
}

// crdKey names a CRD by the kind that it defines.
func crdKey(cluster, group, kind string) key {
	return key{cluster: cluster, Ref: kube.Ref{Group: group, Kind: kube.CRDKind, Name: kind}}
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
		isNeeded := options.RepairTypes || options.Always && object.HoldsPlaceholder() || options.Images.PullSecret != "" && !matters(refTo(object))
		if asked[k] || !strings.Contains(k.Group, ".") || !isNeeded {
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
