package cluster

import (
	"maps"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// maxPasses bounds the chain of Kustomizations that each define the variables of an earlier one.
const maxPasses = 16

// Walker builds every Kustomization that can be reached from a folder.
type Walker struct {
	Settings
	Repository *kustomize.Repository
	// Sources are other sources, by NAME, KIND/NAME, NAMESPACE/NAME or KIND/NAMESPACE/NAME.
	Sources map[string]*kustomize.Repository
	// Relink, if set, points the Kustomizations in the output at the output.
	Relink *Relink
	// Progress, if set, is told of each build.
	Progress func(done, known int, name string)

	// home is the source that stands for Repository.
	home reference
	// builds are kept from pass to pass, by all that decides them.
	builds map[string]cachedBuild
	// crds holds the CRDs of all builds so far.
	crds     schema.Catalog
	crdNames map[string]bool
}

type cachedBuild struct {
	built  *kustomize.Built
	faults fault.List
}

// Walk starts from dir, or from file's Kustomization if there is one. The units come parents first.
//
// A Kustomization may use a ConfigMap or a CRD that a later one applies. So
// the walk is repeated, with what the last one found, until that is stable.
func (w *Walker) Walk(dir string, file *File) []*Unit {
	w.builds, w.crdNames = map[string]cachedBuild{}, map[string]bool{}
	known := map[reference]definition{}
	if file != nil {
		known = file.definitions
	}
	for count := 1; ; count++ {
		p := &pass{
			Walker: w, byID: map[reference]*Unit{}, owners: map[reference]*Unit{},
			earlier: known, found: map[reference]definition{}, used: map[reference]definition{},
		}
		if file != nil {
			maps.Copy(p.found, file.definitions)
		}
		p.run(dir, file)
		if known = p.found; p.isStable() {
			p.checkDependencies()
			p.markSecretSources()
			w.Relink.apply(p.units, p.byID)
			return p.units
		}
		if count == maxPasses {
			p.units[0].Faults.Error(fault.In(w.Repository.Name(dir)), rules.FluxKustomization,
				"the variables do not settle: a ConfigMap or Secret is made from its own values", "break the cycle of substituteFrom")
			return p.units
		}
	}
}

func (w *Walker) build(repository *kustomize.Repository, request kustomize.Request) (*kustomize.Built, fault.List) {
	key := request.Dir
	if request.Flux != nil {
		key += "\n" + request.Flux.Object.String()
	}
	cached, ok := w.builds[key]
	if !ok {
		cached.built, cached.faults = repository.Build(request)
		w.builds[key] = cached
	}
	return cached.built, append(fault.List(nil), cached.faults...)
}

// learnCRDs reports whether a build has a CRD that is new.
func (w *Walker) learnCRDs(built *kustomize.Built) (isNew bool) {
	for _, object := range built.Objects {
		if name := object.Get("metadata", "name").Text(); kube.TypeOf(object).IsCRD() && !w.crdNames[name] {
			w.crdNames[name] = true
			// A CRD that cannot be read types nothing, and the API server will say why.
			isNew = w.crds.AddCRDs([]byte(yamledit.Formatter{}.Format(object))) == nil || isNew
		}
	}
	return isNew
}

// optionsFor returns the user's options as they hold for one unit.
func (w *Walker) optionsFor(u *Unit) transform.Options {
	options := w.Options
	options.Schemas = &schema.Catalog{}
	options.Schemas.Include(&w.crds)
	options.Schemas.Include(w.Options.Schemas)
	if options.Undefined == transform.UndefinedKeep && !u.Variables.IsPartial() {
		options.Undefined = transform.UndefinedError
	}
	// Flux substitutes after it decrypts, so such a Kustomization keeps its postBuild.
	staysWithFlux := w.Relink != nil && u.kustomization != nil && u.kustomization.spec("decryption") != nil
	options.Seal = u.Variables.Substitutes && options.Undefined != transform.UndefinedKeep && (options.Seal || w.SealsByDefault || staysWithFlux)
	return options
}
