package walk

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// home is the source that stands for this repository. No file says which that is, so findHome goes by signs.
type home struct {
	ref kube.Ref
	// origin is the URL and the ref in its spec, if the starting folder has that.
	origin string
	// candidates are set in place of ref if the signs do not tell which of them it is.
	candidates []kube.Ref
}

// use is a source that an object reads, with the path in it, if any.
type use struct {
	source kube.Ref
	path   string
}

// start decides which source is this repository, and returns the Kustomization to start with, or nil for the folder alone.
func (w *walk) start(ctx context.Context) *Object {
	if w.First != nil {
		k := w.First.Kustomization
		w.home.ref = k.refers(k.Spec("sourceRef"), gitKind)
		return k
	}
	if !w.Recursive {
		return nil
	}
	v := w.newView(&task{}, unblocked)
	request, ok := v.buildRequest(ctx)
	if ok {
		v.Built, _ = w.build(ctx, request) // The folder's own task reports the faults.
	}
	if v.Built == nil {
		return nil
	}
	var objects, synced []*Object
	substituted := v.Built.Objects
	if v.usesVariablesOfUser() {
		_, substituted = v.apply(ctx, transform.Options{Variables: w.options.Variables, Undefined: transform.UndefinedKeep, Limits: w.options.Limits})
	}
	for i, object := range v.Built.Objects {
		o := v.builtObject(object, object, false)
		o.key.Ref = refTo(cmp.Or(substituted[i], object))
		objects = append(objects, o)
		// The Kustomization of a FluxInstance is the surest sign. Its own task reports its faults.
		if kindOf(o.Ref()) == instanceKind && !o.Spec("sync").IsNull() {
			synced = append(synced, v.syncObjects(ctx, o)...)
		}
	}
	if w.Relink != nil { // The instance may read the output, and is not followed.
		synced = slices.DeleteFunc(synced, func(o *Object) bool { return kindOf(o.Ref()) == kustomizationKind && !w.isStart(o.Spec("path").Text()) })
	}
	w.findHome(slices.Concat(synced, objects), request.Source)
	if w.Relink == nil {
		objects = append(synced, objects...)
	}
	if i := slices.IndexFunc(objects, w.appliesStart); i >= 0 {
		return objects[i]
	}
	return nil
}

// findHome chooses the source that is this repository, by how the objects of the starting folder use their sources.
func (w *walk) findHome(objects []*Object, checkout *source.Source) {
	var uses []use
	defined := map[kube.Ref]*Object{}
	for _, o := range objects {
		defined[o.Ref()] = o
		uses = append(uses, usesOf(o)...)
	}
	isNamed := func(u use) bool { return w.isCheckout(w.patternFor(u.source)) }
	uses = slices.DeleteFunc(uses, func(u use) bool {
		return kindOf(u.source) == artifactKind || w.patternFor(u.source) != "" && !isNamed(u)
	})
	mayGuess := !slices.ContainsFunc(slices.Collect(maps.Keys(w.Sources)), w.isCheckout)
	appliesStart := func(u use) bool { return u.path != "." && w.isStart(u.path) }
	isBootstrap := func(u use) bool { return u.source.Name == kube.FluxSystem }
	isUndefined := func(u use) bool { return defined[u.source] == nil }
	exists := func(u use) bool {
		_, err := checkout.Stat(u.path)
		return err == nil && u.path != "."
	}
	// The first sign that any source has decides.
	signs := []struct {
		holds func(use) bool
		// isWeak is set if another repository is as likely to have the sign.
		isWeak bool
	}{
		{holds: func(u use) bool { return appliesStart(u) && (isBootstrap(u) || isNamed(u)) }},
		{holds: func(u use) bool { return isBootstrap(u) && isNamed(u) }},
		{holds: func(u use) bool { return mayGuess && appliesStart(u) || isBootstrap(u) && exists(u) }},
		{holds: isBootstrap},
		{holds: isNamed},
		{holds: func(u use) bool { return mayGuess && isUndefined(u) && (exists(u) || w.isStart(u.path)) }},
		{holds: func(u use) bool { return mayGuess && (exists(u) || isUndefined(u) && u.path == ".") }, isWeak: true},
		{holds: func(u use) bool { return mayGuess && isUndefined(u) }},
	}
	for _, sign := range signs {
		var found []kube.Ref
		for _, u := range uses {
			if sign.holds(u) && !slices.Contains(found, u.source) {
				found = append(found, u.source)
			}
		}
		if found != nil {
			w.home = w.homeAmong(found, defined, sign.isWeak)
			return
		}
	}
}

// homeAmong returns the first of the sources that have a sign, unless the sign is weak or another repository has it too.
func (w *walk) homeAmong(found []kube.Ref, defined map[kube.Ref]*Object, isWeak bool) home {
	origin := originOf(defined[found[0]])
	isOther := func(ref kube.Ref) bool {
		return w.patternFor(ref) == "" && (origin == "" || originOf(defined[ref]) != origin)
	}
	if isWeak || slices.ContainsFunc(found[1:], isOther) {
		return home{candidates: found}
	}
	return home{ref: found[0], origin: origin}
}

// isCheckout reports whether a key of Sources, which may be "", stands for this repository's own folder.
func (w *Walker) isCheckout(pattern string) bool {
	return pattern != "" && tree.Resolve(w.Sources[pattern]) == tree.Resolve(w.Root)
}

// askForHome reports a source that may be this repository, or another one with a folder of the same name.
func (v *view) askForHome(ref kube.Ref, at *yamledit.Node) {
	v.Faults.Error(v.Object.Place(at), rules.Source, "Git does not say whether "+phrase(ref)+" is this repository, or another with a folder of the same name",
		"name the source that is this repository with %s", advice.Option("source", "NAME="+tree.Shorten(v.walk.Builder.Base, v.walk.Root)))
}

func usesOf(o *Object) (uses []use) {
	switch kindOf(o.Ref()) {
	case kustomizationKind, transformKind:
		return []use{{o.refers(o.Spec("sourceRef"), gitKind), source.Clean(cmp.Or(o.Spec("path"), o.Spec("build", "path")).Text())}}
	case generatorKind:
		for _, entry := range o.Spec("sources").Items() {
			for n := range o.Spec("artifacts").Scalars() {
				if rest, ok := strings.CutPrefix(n.Value, "@"+entry.Get("alias").Text()+"/"); ok {
					folder, _, _ := strings.Cut(rest, "/")
					uses = append(uses, use{o.refers(entry, gitKind), source.Clean(folder)})
				}
			}
		}
	}
	return uses
}

// originOf returns what a source object, which may be nil, fetches.
func originOf(o *Object) string {
	if o == nil || o.Spec("url").Text() == "" {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(o.Spec("url").Text(), "/"), ".git") + " " + string(o.Spec("ref").JSON())
}

// isHome reports whether a source is this repository. Its object may be nil.
func (w *walk) isHome(k key, o *Object) bool {
	origin := originOf(o)
	switch {
	case kindOf(k.Ref) == artifactKind, w.home.candidates != nil:
		return false
	case w.home.ref == kube.Ref{}: // Nothing in the starting folder has told, so the name that bootstrap gives counts.
		return k.Name == kube.FluxSystem && k.Namespace == kube.FluxSystem
	case k == key{Ref: w.home.ref}:
		return true
	case origin != "" && w.home.origin != "":
		return origin == w.home.origin
	default: // Another cluster that does not say where its source of that name is.
		return k.Ref == w.home.ref
	}
}

func (w *walk) isStart(name string) bool {
	return tree.Resolve(filepath.Join(w.Root, filepath.FromSlash(name))) == tree.Resolve(filepath.Join(w.Root, filepath.FromSlash(w.Dir)))
}

// appliesStart reports whether an object is a Kustomization that applies the starting folder to this cluster.
func (w *walk) appliesStart(o *Object) bool {
	if kindOf(o.Ref()) != kustomizationKind || targetOf(o) != "" {
		return false
	}
	from := o.refers(o.Spec("sourceRef"), gitKind)
	isHere := w.isHome(key{Ref: from}, nil)
	if pattern := w.patternFor(from); pattern != "" {
		isHere = w.isCheckout(pattern)
	}
	return isHere && w.isStart(source.Clean(o.Spec("path").Text()))
}

// homeNames lists the sources that were read from this repository's checkout.
func (w *walk) homeNames() string {
	var names []string
	for used := range w.used.Range {
		if ref, ok := used.(kube.Ref); ok {
			names = append(names, phrase(ref))
		}
	}
	slices.Sort(names)
	return strings.Join(names, " and ")
}
