package transform

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// definition is a Flux Kustomization, or a ConfigMap or Secret that one may take variables from.
type definition struct {
	place Place
	// ref has no namespace, which a kustomization may yet set.
	ref    kube.Ref
	values map[string]string
	// from is set for a Flux Kustomization: its substituteFrom.
	from   []kube.VariableSource
	isFlux bool
}

// mayDefine reports whether a Flux Kustomization in the file could give variables values.
func (f *file) mayDefine() bool {
	return f.Handling != Force && f.parts != nil && strings.Contains(f.text, "postBuild")
}

func (r *recorder) noteDefinitions(object *yamledit.Node) {
	t := kube.TypeOf(object)
	if !t.IsFluxKustomization() && !t.IsCore("ConfigMap") && !t.IsCore("Secret") {
		return
	}
	d := definition{place: r.place(object), ref: kube.Ref{Kind: t.Kind, Name: object.Get("metadata", "name").Text()}, values: map[string]string{}}
	for entry := range kube.Data(object) {
		d.values[entry.Key.Value] = entry.Value
	}
	if t.IsFluxKustomization() {
		postBuild := object.Get("spec", "postBuild")
		for name, value := range postBuild.Get("substitute").Entries() {
			d.values[name.Value] = value.Text()
		}
		d.isFlux, d.from = true, kube.VariableSources(postBuild, "")
	}
	r.definitions = append(r.definitions, d)
}

// conflictCheck holds, for each variable that a Flux Kustomization of the tree
// sets otherwise than this run does, the first such Kustomization.
type conflictCheck map[string]Place

func newConflictCheck(files []*file, variables map[string]Variable) conflictCheck {
	var kustomizations []definition
	sources := map[kube.Ref]map[string]string{}
	for _, f := range files {
		for _, p := range f.parts {
			for _, d := range p.definitions {
				if d.isFlux {
					kustomizations = append(kustomizations, d)
				} else {
					// Of several objects with one name, the first that sets a variable counts.
					maps.Copy(d.values, sources[d.ref])
					sources[d.ref] = d.values
				}
			}
		}
	}

	conflicts := conflictCheck{}
	for _, k := range kustomizations {
		read := func(source kube.VariableSource) map[string]string { return sources[source.Ref] }
		for name, value := range kube.MergeVariables(k.from, read, k.values) {
			ours, defined := variables[name]
			if _, known := conflicts[name]; !known && (!defined || ours.Value != withoutFinalLineFeed(value)) {
				conflicts[name] = k.place
			}
		}
	}
	return conflicts
}

// check reports each place where a part was given a value that Flux would not give it.
func (c conflictCheck) check(p *part) []Diagnostic {
	var faults []Diagnostic
	for _, change := range p.changes {
		for _, name := range change.Variables {
			// A Kustomization's own text gets the values of its parent, not its own.
			setter, ok := c[name]
			if !ok || slices.ContainsFunc(p.definitions, func(d definition) bool { return d.isFlux && d.place.Object == change.Object }) {
				continue
			}
			faults = append(faults, Diagnostic{
				Place: change.Place, Severity: SeverityError, Rule: rules.Conflict,
				Message: fmt.Sprintf("the Flux Kustomization %s (%s) gives %s another value than this run would write",
					strings.TrimPrefix(setter.Object, "Kustomization/"), setter.Position(), name),
				Variable: name,
			}.advised("use %s, which gives each Kustomization its own values; or leave %s undefined and %s, so that Flux sets it",
				advice.Command("build", "recursive"), advice.Text(name), advice.Pass("undefined", "keep")))
		}
	}
	return faults
}
