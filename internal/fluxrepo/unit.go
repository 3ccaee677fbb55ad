package fluxrepo

import (
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/build"
	"github.com/flux-transform/flux-transform/internal/fault"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/rules"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/vars"
	"github.com/flux-transform/flux-transform/internal/yamledit"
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
	Built     *build.Built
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
func BuildOne(repository *build.Repository, dir string, file *File, settings Settings) *Unit {
	u, user := &Unit{}, settings.Options
	request := build.Request{Dir: dir, Substitutes: user.Always || file != nil}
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

// objects reads those documents of an output that can matter to other units.
func (u *Unit) objects(text string, isPending bool) []appliedObject {
	var objects []appliedObject
	hasSecrets := u.hasSecrets()
	for i, source := range yamledit.Split(text) {
		before := u.Built.Objects[i]
		if kind := before.Get("kind").Text(); !slices.Contains([]string{"Kustomization", "ConfigMap", "Secret"}, kind) && !strings.Contains(kind, "$") {
			continue
		}
		document, err := yamledit.Parse(source, yamledit.NoLimits())
		if err != nil || document.Root == nil {
			continue // The transform has read this very text, and may have left the object out.
		}
		a := appliedObject{
			object:    document.Root,
			isPending: isPending && kube.OptOutOf(before.Get("metadata"))&kube.NoSubstitution == 0,
			locate: func(n *yamledit.Node) transform.Place {
				for twin(n, before) == nil {
					n = n.Parent()
				}
				offset := build.WholeNode
				if n.Style == yamledit.Block {
					offset = 0
				}
				return u.Built.Locate(twin(n, before), offset)
			},
		}
		if hasSecrets {
			a.before = before
		}
		objects = append(objects, a)
	}
	return objects
}

func (u *Unit) hasSecrets() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(u.Variables.Values)), func(v transform.Variable) bool { return v.Secret })
}

// MayHoldSecret reports whether a secret value may be in the output, also by way of a parent's patch.
func (u *Unit) MayHoldSecret() bool {
	return u.Output.Secret || u.parent != nil && u.parent.passesSecret(u.kustomization)
}

func (u *Unit) passesSecret(to *Kustomization) bool {
	return u.secrets().In(to.spec().String()) || u.Result != nil && slices.ContainsFunc(u.Result.Changes, func(c transform.Change) bool {
		return c.Secret && strings.HasPrefix(c.Object, "Kustomization/") && !strings.HasPrefix(c.Field, "spec.postBuild")
	})
}

// secrets returns the secret values that may have gone into u's output, or its ancestors'.
func (u *Unit) secrets() secret.Values {
	var values secret.Values
	for ; u != nil; u = u.parent {
		vars.AddSecrets(&values, u.Variables.Values)
	}
	return values
}

// leavesWork reports whether Flux must still substitute in u's output.
func (u *Unit) leavesWork() bool {
	return u.Variables.Substitutes && u.Options.Undefined == transform.UndefinedKeep
}
