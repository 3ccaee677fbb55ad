package cluster

import (
	"maps"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/live"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// Unit is one build, with its transform.
type Unit struct {
	// Folder is "namespace/name", or empty for a folder that no Kustomization names.
	Folder string
	// Skipped is set for a Kustomization whose source is not at hand.
	Skipped bool
	// Faults are those of finding and building it. Result has those of the transform.
	Faults fault.List

	// Built is nil if the build failed or was skipped; then so is Result.
	Built     *kustomize.Built
	Variables Variables
	// Options are those that it was transformed with.
	Options transform.Options
	Result  *transform.Result
	// Output is empty if there is an error.
	Output transform.Output

	kustomization *Kustomization
	parent        *Unit
}

// Settings are the user's, for all units.
type Settings struct {
	// Options.Variables stand in for what is not in Git. Options.Always says that the user gave some.
	Options transform.Options
	// ListsImages has images found even if no mirror is set.
	ListsImages bool
	// SealsByDefault seals each unit that is substituted and leaves nothing to Flux.
	SealsByDefault bool
}

// BuildOne builds a folder, as file's Kustomization would if there is one.
// The user's variables win over the Kustomization's.
func BuildOne(repository *kustomize.Repository, dir string, file *File, settings Settings) *Unit {
	u, user := &Unit{}, settings.Options
	request := kustomize.Request{Dir: dir, Substitutes: user.Always || file != nil}
	if file != nil {
		u.kustomization, request.Flux = file.Kustomization, &file.Kustomization.Flux
	}
	if u.Built, u.Faults = repository.Build(request); u.Built == nil {
		return u
	}

	u.Variables = Variables{Values: map[string]transform.Variable{}}
	if file != nil {
		definitions := maps.Clone(file.definitions)
		for _, object := range u.objects(u.Built.Text(), user.Always || !file.Kustomization.spec("postBuild").IsNull()) {
			if d, ok := object.definition(); ok {
				definitions[referenceTo(object.object)] = d
			}
		}
		find := func(from reference) (definition, bool) {
			d, ok := definitions[from]
			return d, ok
		}
		u.Variables = resolve(file.Kustomization, find, user, &u.Faults)
	}
	for name, variable := range user.Variables {
		variable.Secret = variable.Secret || u.Variables.Values[name].Secret
		u.Variables.Values[name] = variable
	}
	u.Variables.Substitutes = u.Variables.Substitutes || user.Always
	u.Options = u.withVariables(user)
	u.Options.Seal = user.Seal || settings.SealsByDefault && u.Variables.Substitutes && !u.leavesWork()
	u.setResult(u.apply(u.Built.Text(), settings, u.Options), settings)
	return u
}

// withVariables returns options with u's variables.
func (u *Unit) withVariables(options transform.Options) transform.Options {
	options.Variables, options.Always = u.Variables.Values, u.Variables.Substitutes
	return options
}

func (u *Unit) setResult(result *transform.Result, settings Settings) {
	u.Result = result
	u.Variables.explain(u.Result, settings.Options.Always)
	if u.Result.Err() == nil {
		u.Output = u.Result.Files[0]
	}
}

func (s Settings) scansImages(options transform.Options) bool {
	return options.Images.HasMirror() || s.ListsImages
}

// apply transforms a text of u's build.
func (u *Unit) apply(text string, settings Settings, options transform.Options) *transform.Result {
	if !options.Always && !options.RepairTypes && !options.Seal && !settings.scansImages(options) && !strings.Contains(text, live.Annotation) {
		// Most Kustomizations have no variables, and reading their text again would find nothing.
		return &transform.Result{Files: []transform.Output{{Data: []byte(text), Managed: true, Objects: len(u.Built.Objects)}}}
	}
	transformer, err := transform.New(options)
	if err != nil {
		var faults fault.List
		faults.Error(transform.Place{}, rules.Config, err.Error(), "")
		return &transform.Result{Diagnostics: faults}
	}
	if settings.ListsImages {
		return u.Built.Transform(text, transformer.ListImages)
	}
	return u.Built.Transform(text, transformer.Files)
}

// leavesWork reports whether Flux must still substitute in u's output.
func (u *Unit) leavesWork() bool {
	return u.Variables.Substitutes && u.Options.Undefined == transform.UndefinedKeep
}
