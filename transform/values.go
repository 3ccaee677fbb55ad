package transform

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// valuesIndex knows which texts of a run are Helm values.
type valuesIndex struct {
	options *Options
	// sources and generatorFiles read the input on first use.
	sources        func() map[valuesKey][]kube.Ref
	generatorFiles func() map[string]bool
}

// valuesKey is an entry of a ConfigMap or Secret, in any namespace.
type valuesKey struct{ kind, name, key string }

func newValuesIndex(files []*file, options *Options) *valuesIndex {
	v := &valuesIndex{options: options}
	v.sources = sync.OnceValue(func() map[valuesKey][]kube.Ref { return v.findSources(files) })
	v.generatorFiles = sync.OnceValue(func() map[string]bool { return v.findGeneratorFiles(files) })
	return v
}

// enterValues prepares for the Helm values that an object may hold.
func (s *substituter) enterValues(object *yamledit.Node) {
	var types hooks.ValuesTypes
	if typesOf := hooks.Of(s.values.options).Values; typesOf != nil {
		types = typesOf(object)
	}
	s.valuesSlots, s.typist.decide = s.values.slots(object, types), types.Decide
}

// slots returns the nodes of an object that hold values, with their slots.
func (v *valuesIndex) slots(object *yamledit.Node, types hooks.ValuesTypes) map[*yamledit.Node]slot {
	var texts *yamledit.Node
	switch t := kube.TypeOf(object); {
	case t.IsCore("ConfigMap"):
		texts = object.Get("data")
	case t.IsCore("Secret"):
		texts = object.Get("stringData")
	case types.Spec != nil:
		return map[*yamledit.Node]slot{object.Get("spec", "values"): {typ: types.Spec}}
	}
	if texts == nil || len(types.Texts) == 0 && len(v.sources()) == 0 {
		return nil
	}
	slots, ref := map[*yamledit.Node]slot{}, kube.RefTo(object)
	for key, text := range texts.AllEntries() {
		if typ, isGiven := types.Texts[v.resolved(key.Value)]; isGiven || v.isNamed(ref, key.Value) {
			slots[text] = slot{typ: typ, inText: true}
		}
	}
	return slots
}

// isNamed reports whether a HelmRelease of the run takes values from an object's key.
func (v *valuesIndex) isNamed(object kube.Ref, key string) bool {
	object.Name, object.Namespace = v.resolved(object.Name), v.resolved(object.Namespace)
	return slices.ContainsFunc(v.sources()[valuesKey{object.Kind, object.Name, v.resolved(key)}], object.MayBe)
}

// isNamedInGenerator is isNamed for the ConfigMap that a generator makes.
func (v *valuesIndex) isNamedInGenerator(generator *yamledit.Node, key string) bool {
	return v.isNamed(kube.Ref{Kind: "ConfigMap", Name: generator.Get("name").Text(), Namespace: generator.Get("namespace").Text()}, key)
}

func (v *valuesIndex) findSources(files []*file) map[valuesKey][]kube.Ref {
	sources := map[valuesKey][]kube.Ref{}
	for _, document := range documentsWith(files, "valuesFrom") {
		for _, root := range yamledit.Roots(document.Text, v.options.Limits.document()) {
			for entry, namespace := range v.valuesFrom(root) {
				// With a targetPath, the text is one value and not YAML.
				if entry.Get("targetPath").Text() == "" {
					ref := kube.Ref{Kind: entry.Get("kind").Text(), Name: v.resolved(entry.Get("name").Text()), Namespace: v.resolved(namespace)}
					key := valuesKey{ref.Kind, ref.Name, v.resolved(kube.ValuesKey(entry))}
					sources[key] = append(sources[key], ref)
				}
			}
		}
	}
	return sources
}

// valuesFrom returns the entries of valuesFrom in a document's HelmReleases and patches, each with its namespace.
func (v *valuesIndex) valuesFrom(root *yamledit.Node) map[*yamledit.Node]string {
	entries := map[*yamledit.Node]string{}
	for _, object := range kube.Objects(root) {
		if kube.TypeOf(object).IsHelmRelease() {
			for _, entry := range object.Get("spec", "valuesFrom").Items() {
				entries[entry] = object.Get("metadata", "namespace").Text()
			}
		}
	}
	for _, operation := range root.Items() {
		if value := operation.Get("value"); strings.HasPrefix(operation.Get("path").Text(), "/spec/valuesFrom") {
			for _, entry := range slices.Concat(value.Items(), []*yamledit.Node{value}) {
				entries[entry] = ""
			}
		}
	}
	for _, patch := range layout.Patches(root) {
		for _, inline := range yamledit.Roots(patch.Inline.Text(), v.options.Limits.document()) {
			maps.Copy(entries, v.valuesFrom(inline))
		}
	}
	return entries
}

func (v *valuesIndex) findGeneratorFiles(files []*file) map[string]bool {
	names := map[string]bool{}
	if len(v.sources()) == 0 {
		return names
	}
	for f, document := range documentsWith(files, "configMapGenerator") {
		for _, root := range yamledit.Roots(document.Text, v.options.Limits.document()) {
			for _, generator := range root.Get("configMapGenerator").Items() {
				for _, input := range layout.GeneratorInputs(f.Name, generator) {
					names[input.Path] = names[input.Path] || input.Role == layout.TextInput && v.isNamedInGenerator(generator, input.Key)
				}
			}
		}
	}
	return names
}

// resolved evaluates what it can of a name's placeholders. Faults are reported where the name is substituted.
func (v *valuesIndex) resolved(name string) string {
	tokens, _ := placeholder.Scan(name, v.options.Limits.PlaceholderDepth)
	const longestName = 253
	evaluator := placeholder.Evaluator{MaxBytes: longestName, Lookup: func(name string) (string, bool) {
		variable, defined := v.options.Variables[name]
		return variable.Value, defined
	}}
	var edits []yamledit.Edit
	for _, token := range tokens {
		if token.Kind != placeholder.Expression {
			continue
		}
		if value, err := evaluator.Eval(token); err == nil && len(value.Text) <= longestName {
			edits = append(edits, yamledit.Edit{Start: token.Start, End: token.End, Text: value.Text})
		}
	}
	return yamledit.Apply(name, edits)
}
