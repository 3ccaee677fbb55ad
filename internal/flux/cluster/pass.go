package cluster

import (
	"fmt"
	"maps"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/transform"
)

// pass is one walk over the Kustomizations.
type pass struct {
	*Walker
	units []*Unit
	byID  map[reference]*Unit

	// earlier has the ConfigMaps and Secrets of the last pass, and found those of this one.
	earlier, found map[reference]definition
	// owners has the unit that applies each of those in found.
	owners map[reference]*Unit
	// used has what each lookup got; nil if it got nothing.
	used map[reference]definition
	// hasTyped is set once a unit has been transformed by schemas, and isStale if its knowledge was superseded.
	hasTyped, isStale bool
}

func (p *pass) run(dir string, file *File) {
	entry := &Unit{}
	if file != nil {
		entry.kustomization, p.home = file.Kustomization, file.Kustomization.source()
	} else if entry.Built, entry.Faults = p.build(p.Repository, kustomize.Request{Dir: dir}); entry.Built != nil {
		var found []*Kustomization
		for _, object := range entry.objects(entry.Built.Text(), false) {
			if kube.TypeOf(object.object).IsFluxKustomization() {
				k, _ := object.kustomization() // Nothing is pending.
				found = append(found, k)
			}
		}
		if self := p.findHome(dir, entry.Built, found); self != nil {
			entry = &Unit{kustomization: self}
		}
	}
	p.add(entry)

	for i := 0; i < len(p.units); i++ {
		u := p.units[i]
		if p.Progress != nil {
			p.Progress(i, len(p.units), u.Folder)
		}
		if u.kustomization != nil && !u.Faults.Failed() {
			p.buildUnit(u)
		}
		if u.Built != nil {
			p.discover(u, p.transformUnit(u))
		}
	}
}

func (p *pass) add(u *Unit) {
	p.units = append(p.units, u)
	if k := u.kustomization; k != nil {
		var ok bool
		if u.Folder, ok = k.folder(); !ok {
			u.Faults.Error(k.Place(k.Object.Get("metadata", "name")), rules.FluxKustomization,
				"the name or the namespace is not valid in Kubernetes", "use lower-case letters, digits, - and .")
		}
		p.byID[k.id()] = u
	}
}

func (p *pass) buildUnit(u *Unit) {
	k := u.kustomization
	repository := p.repositoryOf(k)
	if repository == nil {
		u.Skipped = true
		u.Faults.Warn(k.Place(k.spec("sourceRef", "name")), rules.Skipped,
			fmt.Sprintf("%s is skipped, since its source is %s", u.Folder, k.source()),
			"to build it, %s", advice.Pass("source", k.source().name+"=DIR"))
		return
	}
	u.Built, u.Faults = p.build(repository, kustomize.Request{
		Dir: repository.Path(k.path()), Flux: &k.Flux, Substitutes: !k.spec("postBuild").IsNull(), Secrets: u.parent.secrets(),
	})
}

// transformUnit returns the result of substitution alone. Other units take
// their variables and patches from that, and mirror their own images.
func (p *pass) transformUnit(u *Unit) *transform.Result {
	if u.kustomization != nil {
		u.Variables = resolve(u.kustomization, p.find, p.Options, &u.Faults)
	}
	if p.learnCRDs(u.Built) && p.hasTyped {
		p.isStale = true
	}
	p.hasTyped = p.hasTyped || u.Variables.Substitutes || p.Options.RepairTypes
	u.Options = u.withVariables(p.optionsFor(u))
	substituted := u.apply(u.Built.Text(), Settings{}, withoutImages(u.Options))
	if p.scansImages(u.Options) {
		u.setResult(p.withImages(u, substituted), p.Settings)
	} else {
		u.setResult(substituted, p.Settings)
	}
	return substituted
}

func (p *pass) find(from reference) (definition, bool) {
	d, ok := p.found[from]
	if !ok {
		d, ok = p.earlier[from]
	}
	if first, asked := p.used[from]; asked && !sameDefinition(first, d) {
		p.isStale = true
	}
	p.used[from] = d
	return d, ok
}

func (p *pass) isStable() bool {
	for from, d := range p.used {
		if !sameDefinition(d, p.found[from]) {
			return false
		}
	}
	return !p.isStale
}

// markSecretSources keeps the Secrets that gave variables out of diffs.
func (p *pass) markSecretSources() {
	for from, d := range p.used {
		for _, value := range d {
			if owner := p.owners[from]; owner != nil && value.Secret && !value.isUnknown {
				owner.Output.Secret = true
			}
		}
	}
}

func sameDefinition(a, b definition) bool {
	return (a == nil) == (b == nil) && maps.EqualFunc(a, b, func(a, b definedValue) bool {
		return a.Variable == b.Variable && a.isUnknown == b.isUnknown
	})
}

// discover notes the variables and the Kustomizations that u applies. If u has
// faults, it goes by what can be known all the same, so that one run reports all.
func (p *pass) discover(u *Unit, substituted *transform.Result) {
	isPending, hasFailed := u.leavesWork(), u.Result.Err() != nil
	if hasFailed {
		lenient := withoutImages(u.Options)
		lenient.Undefined = transform.UndefinedKeep
		substituted, isPending = u.apply(u.Built.Text(), Settings{}, lenient), u.Variables.Substitutes
	}
	var text string
	if substituted.Err() == nil {
		text = string(substituted.Files[0].Data)
	} else {
		text = u.Built.Text()
	}
	for _, object := range u.objects(text, isPending) {
		if d, ok := object.definition(); ok {
			p.found[referenceTo(object.object)], p.owners[referenceTo(object.object)] = d, u
		}
		if !kube.TypeOf(object.object).IsFluxKustomization() {
			continue
		}
		switch k, unsettled := object.kustomization(); {
		case unsettled == nil:
			p.addChild(u, k)
		case !hasFailed:
			u.Faults.Error(k.Place(unsettled), rules.NotInGit,
				"this Kustomization cannot be built, since the field depends on a variable that is not in Git",
				"pass the variable's value, or escape the placeholder ($${…}) if it is for this Kustomization's own postBuild")
		}
	}
}
