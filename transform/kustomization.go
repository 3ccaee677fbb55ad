package transform

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// kustomizer transforms kustomization files and patches. It needs the run to look at their generators' files.
type kustomizer struct {
	*document
	run *run
}

var kustomizationType = kube.Type{APIVersion: kube.KustomizeGroup + "/v1beta1", Kind: "Kustomization"}

// kustomization transforms kustomize's own file, so that building it gives
// what transforming its build would.
func (k kustomizer) kustomization(root *yamledit.Node) {
	k.enter(root, kustomizationType)
	k.objects += k.countGenerated(root)

	// Generators and inline patches make other objects, so they come last and by their own rules.
	patches := slices.DeleteFunc(layout.Patches(root), func(patch layout.PatchEntry) bool { return patch.Inline == nil })
	later := []*yamledit.Node{root.Get("configMapGenerator"), root.Get("secretGenerator")}
	for _, patch := range patches {
		later = append(later, patch.Inline)
	}
	use := layout.Use{Always: kube.OptOutOf(root.Get("metadata")) | layout.CommonOptOut(root)}
	at := slot{typ: k.run.schemaOf(kustomizationType)}
	k.unlessOptedOut(use, kube.NoSubstitution, root, func() { k.substituter.without(later...).substitute(root, at) })
	k.mirrorer.mirrorImages(use, root, true, later...)
	k.mirrorer.reportRemote(root)

	for _, generator := range root.Get("configMapGenerator").Items() {
		k.configMapGenerator(generator, at.field("configMapGenerator").item())
	}
	for _, generator := range root.Get("secretGenerator").Items() {
		k.generator(generator, at.field("secretGenerator").item(), k.secretLiteral)
	}
	for _, patch := range patches {
		k.inlinePatch(patch)
	}
}

// countGenerated counts what a kustomization adds to the objects in the files of this run.
func (k kustomizer) countGenerated(root *yamledit.Node) int {
	count := 0
	for _, field := range []string{"configMapGenerator", "secretGenerator", "helmCharts"} {
		count += len(root.Get(field).Items())
	}
	for _, resource := range slices.Concat(root.Get("resources").Items(), root.Get("bases").Items()) {
		if !k.layout.Holds(k.fileName, resource.Text()) {
			count++
		}
	}
	return count
}

// generator substitutes in a generator's fields, and hands each of its literals to a function.
func (k kustomizer) generator(generator *yamledit.Node, at slot, substituteLiteral func(generator, literal *yamledit.Node)) layout.Use {
	use, literals := k.useAt(generator.Offset(), 0), generator.Get("literals")
	use.Always |= layout.CommonOptOut(k.object) | kube.OptOutOf(generator.Get("options")) | kube.OptOutOf(k.object.Get("generatorOptions"))
	k.unlessOptedOut(use, kube.NoSubstitution, generator, func() {
		if generator.Is(yamledit.Mapping) {
			k.substituter.without(literals).substitute(generator, at)
		}
		for _, literal := range literals.Items() {
			substituteLiteral(generator, literal)
		}
	})
	return use
}

func (k kustomizer) configMapGenerator(generator *yamledit.Node, at slot) {
	use := k.generator(generator, at, k.substituter.substituteLiteral)
	for _, literal := range generator.Get("literals").Items() {
		k.mirrorer.mirrorText(use, literal, "")
	}
	keepsPlaceholder := func(reference layout.Reference) bool {
		input := k.run.files[reference.Path]
		return input != nil && input.isText && placeholder.Present(string(input.output().Data))
	}
	if k.options.Seal && use.Always&kube.NoSubstitution == 0 &&
		(generator.HoldsPlaceholder() || slices.ContainsFunc(layout.GeneratorInputs(k.fileName, generator), keepsPlaceholder)) {
		k.seal(generator, "options")
	}
}

// secretLiteral warns of a placeholder: Flux sees the literals of a secretGenerator as base64, and so never substitutes in them.
func (k kustomizer) secretLiteral(_, literal *yamledit.Node) {
	if k.options.substitutes() && strings.Contains(literal.Text(), "${") {
		k.warn(k.place(literal), rules.NotTransformed, "placeholders in a secretGenerator are not substituted, here or by Flux",
			"write the Secret as a manifest with stringData")
	}
}

func (k kustomizer) inlinePatch(patch layout.PatchEntry) {
	host := patch.Inline
	var documents []*yamledit.Document
	for _, source := range yamledit.Split(host.Value) {
		parse := func() (*yamledit.Document, error) { return host.ParseEmbedded(source) }
		parsed, err := parse()
		if err != nil {
			k.documentFault(err)
		} else if parsed.Root != nil && !kube.IsEncrypted(parsed.Root) {
			use := k.useAt(host.Offset(), parsed.Root.Offset())
			use.Always |= layout.CommonOptOut(k.object)
			k.patch(parsed, parse, use, patch.Target)
			documents = append(documents, parsed)
		}
	}
	if err := host.WriteEmbedded(documents); err != nil {
		k.documentFault(err)
	}
}
