package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/placeholder"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// Variables are what a Kustomization substitutes with, as far as Git and the user can say.
type Variables struct {
	Values map[string]transform.Variable
	// Substitutes is false where Flux leaves placeholders alone.
	Substitutes bool

	// unknown has the names that Git has no value for, each with the object that sets it.
	unknown map[string]reference
	// missing lists the sources that are not in Git at all, and required those that Flux insists on.
	missing, required []reference
}

// MayBeSet reports whether the cluster may give a value to a name that has none here.
func (v Variables) MayBeSet(name string) bool { return v.IsSetElsewhere(name) || len(v.missing) > 0 }

// IsSetElsewhere reports whether the cluster certainly does.
func (v Variables) IsSetElsewhere(name string) bool {
	_, ok := v.unknown[name]
	return ok
}

// IsPartial reports whether any of its sources is not in Git, in whole or in part.
func (v Variables) IsPartial() bool { return len(v.unknown)+len(v.missing) > 0 }

// Required names the sources that Flux insists on, and that are not in Git.
func (v Variables) Required() (names []string) {
	for _, from := range v.required {
		names = append(names, from.String())
	}
	return names
}

// resolve follows Flux: a later source wins, and inline values win over all.
// The user's variables stand in for what is not in Git.
func resolve(k *Kustomization, find func(reference) (definition, bool), user transform.Options, faults *fault.List) Variables {
	v := Variables{Values: map[string]transform.Variable{}, unknown: map[string]reference{}}
	postBuild := k.spec("postBuild")
	if postBuild.IsNull() {
		return v
	}
	take := func(from reference, d definition) {
		for _, name := range slices.Sorted(maps.Keys(d)) {
			value := d[name]
			standIn, given := user.Variables[name]
			delete(v.unknown, name)
			switch {
			case value.fault != "":
				faults.Error(value.place(), rules.FluxKustomization, value.fault, placeholder.NameAdvice)
			case !value.isUnknown:
				v.Values[name] = value.Variable
			case given:
				v.Values[name] = transform.Variable{Value: standIn.Value, Secret: standIn.Secret || value.Secret}
			default:
				delete(v.Values, name)
				v.unknown[name] = from
			}
		}
	}

	for _, item := range postBuild.Get("substituteFrom").Items() {
		from := reference{item.Get("kind").Text(), k.id().namespace, item.Get("name").Text()}
		if d, ok := find(from); ok {
			take(from, d)
			continue
		}
		v.missing = append(v.missing, from)
		if item.Get("optional").Text() != "true" {
			v.required = append(v.required, from)
		}
		for name, standIn := range user.Variables {
			v.Values[name] = standIn
			delete(v.unknown, name)
		}
	}
	take(k.id(), k.inline)
	v.Substitutes = len(v.Values)+len(v.unknown)+len(v.required) > 0 || postBuild.Get("substituteStrategy").Text() == "Always" ||
		len(v.missing) > 0 && user.Always
	return v
}

const outsideFix = "pass its value (%s, %s), or leave it to Flux with %s"

var outsideTerms = []advice.Term{advice.Option("var", ""), advice.Option("secret-vars-file", ""), advice.Option("undefined", "keep")}

// explain names the missing object in each error about an undefined variable,
// and refuses a default that such an object would override.
func (v Variables) explain(result *transform.Result, userGaveValues bool) {
	culprit := func(name string) string {
		if from, ok := v.unknown[name]; ok {
			return fmt.Sprintf("%s sets it, and Git does not have the value", from)
		}
		names := make([]string, len(v.missing))
		for i, from := range v.missing {
			names[i] = from.String()
		}
		return fmt.Sprintf("it may come from %s, which is not in Git", strings.Join(names, " or "))
	}

	for i, d := range result.Diagnostics {
		if d.Rule == rules.Undefined && v.MayBeSet(d.Variable) {
			result.Diagnostics[i].Message += ": " + culprit(d.Variable)
			result.Diagnostics[i].Fix, result.Diagnostics[i].Advice = advice.Fix(outsideFix, outsideTerms...)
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
