package walk

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Variables are what a Kustomization substitutes with, as far as Git and the user can say.
type Variables struct {
	Values map[string]transform.Variable
	// Substitutes is false where Flux leaves placeholders alone.
	Substitutes bool
	// AsInGit is set if a relink leaves to Flux what a missing source may override. It is the unit without that source.
	AsInGit *Unit

	// unknown has the names that Git has no value for, each with the object that sets it.
	unknown map[string]kube.Ref
	// missing lists the sources that are not in Git at all, and required those of them that are not optional.
	missing, required []kube.Ref
	// sources are the objects that were read, and secretSources those that gave a secret value.
	sources, secretSources []key
}

// MayBeSet reports whether the cluster may give a value to a name that has none here.
func (v Variables) MayBeSet(name string) bool { return v.IsSetElsewhere(name) || len(v.missing) > 0 }

// IsSetElsewhere reports whether the cluster certainly does.
func (v Variables) IsSetElsewhere(name string) bool {
	_, ok := v.unknown[name]
	return ok
}

// IsSet reports whether a name has a value, here or certainly in the cluster.
func (v Variables) IsSet(name string) bool {
	_, ok := v.Values[name]
	return ok || v.IsSetElsewhere(name)
}

// IsPartial reports whether any of its sources is not in Git, in whole or in part.
func (v Variables) IsPartial() bool { return len(v.unknown)+len(v.missing) > 0 }

// Required names the sources that are neither optional nor in Git.
func (v Variables) Required() []string { return phrases(v.required) }

var (
	variableName = regexp.MustCompile(`[_a-zA-Z]\w*`)
	plainUse     = regexp.MustCompile(`\$\{\w+\}`)
)

// namesSecret reports whether a text may use a secret variable.
func (v Variables) namesSecret(text string) bool {
	return strings.Contains(text, "${") && slices.ContainsFunc(variableName.FindAllString(text, -1), func(name string) bool { return v.Values[name].Secret })
}

// guess fills in the plain placeholders of a text, for a look-up that must come before the transform.
func (v Variables) guess(text string) string {
	return plainUse.ReplaceAllStringFunc(text, func(use string) string { return v.Values[use[2:len(use)-1]].Value })
}

// value is a variable as one object gives it.
type value struct {
	transform.Variable
	from *Object
	// isUnknown is set if Git has the name and not the value.
	isUnknown bool
}

// resolveVariables reads a Kustomization's postBuild.
func (v *view) resolveVariables() {
	v.Variables = Variables{Values: map[string]transform.Variable{}}
	if v.Object != nil && !v.Object.Spec("postBuild").IsNull() {
		v.readVariables(v.Object.Spec("postBuild"), nil)
	}
	if user := v.walk.options; !v.walk.Recursive || v.Object == nil && v.usesVariablesOfUser() {
		for name, variable := range user.Variables {
			variable.Secret = variable.Secret || v.Variables.Values[name].Secret
			v.Variables.Values[name] = variable
		}
		v.Variables.Substitutes = v.Variables.Substitutes || user.Always
	}
}

// usesVariablesOfUser reports whether the starting folder names one of the user's variables where no Kustomization in it
// would fill that in. What applies the folder is not in Git, and this shows that it substitutes.
func (v *view) usesVariablesOfUser() bool {
	isGiven := func(name string) bool { _, ok := v.walk.options.Variables[name]; return ok }
	for _, object := range v.Built.Objects {
		if kube.OptsOut(object, kube.NoSubstitution) {
			continue
		}
		hasOwn := kube.TypeOf(object).IsFluxKustomization() && object.Get("spec", "postBuild") != nil
		for n := range object.Scalars() {
			if placeholder.FirstUse(n.Value, isGiven) == "" {
				continue
			}
			if steps := n.Steps(); !hasOwn || len(steps) < 2 || !slices.Contains(kustomize.Fields(), steps[1]) {
				return true
			}
		}
	}
	return false
}

// readVariables reads the substitute and substituteFrom of a map into v.Variables. The user's variables stand in for what is not in Git.
// With asInGit they do not, and a value is unknown if a missing source may override it.
func (v *view) readVariables(holder *yamledit.Node, asInGit *Unit) {
	user, found := v.walk.options, Variables{Values: map[string]transform.Variable{}, AsInGit: asInGit, unknown: map[string]kube.Ref{}}
	if asInGit != nil {
		user = transform.Options{}
	}
	var earlier []string
	read := func(from kube.VariableSource) map[string]value {
		values := map[string]value{}
		if o := v.variableSource(v.here(from.Ref)); o != nil {
			found.sources = append(found.sources, o.key)
			for entry := range kube.Data(o.Node) {
				given := v.valueOf(o, entry.Key, entry.Value)
				given.isUnknown = given.isUnknown || !entry.Valid || isOpaque(entry.Key.Beside().Text())
				values[entry.Key.Value], earlier = given, append(earlier, entry.Key.Value)
				if given.Secret && !given.isUnknown && !slices.Contains(found.secretSources, o.key) {
					found.secretSources = append(found.secretSources, o.key)
				}
			}
			return values
		}
		found.missing = append(found.missing, from.Ref)
		if !from.Optional {
			found.required = append(found.required, from.Ref)
		}
		for name, standIn := range user.Variables {
			values[name] = value{Variable: standIn}
		}
		if asInGit != nil {
			for _, name := range earlier {
				values[name] = value{from: &Object{key: v.here(from.Ref)}, isUnknown: true}
			}
		}
		return values
	}
	inline := map[string]value{}
	for name, text := range holder.Get("substitute").Entries() {
		inline[name.Value] = v.valueOf(v.Object, name, text.Text())
	}
	for name, given := range kube.MergeVariables(kube.VariableSources(holder, v.Object.key.Namespace), read, inline) {
		switch standIn, hasStandIn := user.Variables[name]; {
		case !placeholder.ValidName(name):
		case !given.isUnknown:
			found.Values[name] = given.Variable
		case hasStandIn:
			found.Values[name] = transform.Variable{Value: standIn.Value, Secret: standIn.Secret || given.Secret}
		default:
			found.unknown[name] = given.from.Ref()
		}
	}
	found.Substitutes = len(found.Values)+len(found.unknown)+len(found.required) > 0 || holder.Get("substituteStrategy").Text() == "Always" ||
		len(found.missing) > 0 && user.Always
	v.Variables = found
}

func (v *view) valueOf(o *Object, name *yamledit.Node, text string) value {
	if !placeholder.ValidName(name.Value) {
		v.Faults.Error(o.locate(name), rules.FluxKustomization, yamledit.Quote(name.Value)+" is not a variable name, so Flux refuses to substitute", placeholder.NameAdvice)
	}
	settled, known := o.settle(text)
	return value{transform.Variable{Value: settled, Secret: o.Ref().IsSecret() || o.holdsSecret(name.Beside())}, o, !known}
}

// variableSource returns a ConfigMap or a Secret, or nil. It looks in the unit's own build first, since its output is not known yet.
func (v *view) variableSource(k key) *Object {
	for i := 0; v.Built != nil && k.cluster == v.Cluster && i < len(v.Built.Objects); i++ {
		object := v.Built.Objects[i]
		if refTo(object) == k.Ref && (!v.walk.Recursive || !object.HoldsPlaceholder()) {
			o := v.builtObject(object, object, true)
			o.key = k
			return o
		}
	}
	return v.need(k)
}

const outsideFix = "pass its value (%s, %s), or leave it to Flux with %s"

var outsideTerms = []advice.Term{advice.Option("var", ""), advice.Option("secret-vars-file", ""), advice.Option("undefined", "keep")}

// Explain names the missing object in each error about an undefined variable,
// and refuses a default that such an object would override.
func (v Variables) Explain(result *transform.Result, userGaveValues bool) {
	culprit := func(name string) string {
		if from, ok := v.unknown[name]; ok {
			return fmt.Sprintf("%s sets it, and Git does not have the value", phrase(from))
		}
		return fmt.Sprintf("it may come from %s, which is not in Git", strings.Join(phrases(v.missing), " or "))
	}

	for i, d := range result.Diagnostics {
		if d.Rule == rules.Undefined && v.MayBeSet(d.Variable) {
			result.Diagnostics[i].Message += ": " + culprit(d.Variable)
			fault.SetFix(&result.Diagnostics[i], outsideFix, outsideTerms...)
		}
	}
	faults, reported := fault.List(result.Diagnostics), map[string]bool{}
	for _, change := range result.Changes {
		for _, name := range change.Variables {
			_, defined := v.Values[name]
			if !defined && !reported[name] && (v.IsSetElsewhere(name) || len(v.required) > 0 && !userGaveValues) {
				reported[name] = true
				faults.Error(change.Place, rules.NotInGit, fmt.Sprintf("variable %s would get a default: %s", name, culprit(name)), outsideFix, outsideTerms...)
				faults.Last().Variable = name
			}
		}
	}
	result.Diagnostics = faults
}

// advisePostBuild replaces advice that cannot help: the user's variables and --undefined keep count only for what is not in Git.
func (v *view) advisePostBuild() {
	for i := range v.Result.Diagnostics {
		switch d := &v.Result.Diagnostics[i]; {
		case advice.Of(d) == nil, v.Variables.MayBeSet(d.Variable):
		case d.Rule == rules.Undefined:
			fault.SetFix(d, fmt.Sprintf("%sset it in the postBuild of %s, give it a default (${%s:=…}), or escape it ($${%[3]s})", advice.Of(d).Text(), v.Folder, d.Variable))
		case d.Rule == rules.Required:
			fault.SetFix(d, advice.Of(d).Text()+"set it in the postBuild of "+v.Folder)
		case d.Rule == rules.Malformed:
			fault.SetFix(d, advice.Of(d).Text())
		}
	}
}
