package transform

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/placeholder"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

var kustomizationType = kube.Type{APIVersion: kube.KustomizeGroup + "/v1beta1", Kind: "Kustomization"}

// kustomization transforms kustomize's own file, so that building it gives
// what transforming its build would.
func (s *scope) kustomization(root *yamledit.Node) {
	s.object, s.objectType = root, kustomizationType
	s.objects += s.countGenerated(root)

	patches := slices.DeleteFunc(layout.Patches(root), func(patch layout.PatchEntry) bool { return patch.Inline == nil })
	s.setAside = []*yamledit.Node{root.Get("configMapGenerator"), root.Get("secretGenerator")}
	for _, patch := range patches {
		s.setAside = append(s.setAside, patch.Inline)
	}
	use := layout.Use{Always: kube.OptOutOf(root.Get("metadata")) | layout.CommonOptOut(root)}
	at := slot{typ: s.schemaOf(kustomizationType)}
	s.unlessOptedOut(use, kube.NoSubstitution, root, func() { s.substitute(root, at) })
	s.mirrorImages(use, root, true)
	s.setAside = nil
	s.reportRemote(root)

	for _, generator := range root.Get("configMapGenerator").Items() {
		s.configMapGenerator(generator, at.field("configMapGenerator").item())
	}
	for _, generator := range root.Get("secretGenerator").Items() {
		s.secretGenerator(generator, at.field("secretGenerator").item())
	}
	for _, patch := range patches {
		s.inlinePatch(patch)
	}
}

// countGenerated counts what a kustomization adds to the objects in the files of this run.
func (s *scope) countGenerated(root *yamledit.Node) int {
	count := 0
	for _, field := range []string{"configMapGenerator", "secretGenerator", "helmCharts"} {
		count += len(root.Get(field).Items())
	}
	for _, resource := range slices.Concat(root.Get("resources").Items(), root.Get("bases").Items()) {
		if !s.layout.Holds(s.file.Name, resource.Text()) {
			count++
		}
	}
	return count
}

// reportRemote points out what kustomize will fetch, whose images are out of reach.
func (s *scope) reportRemote(root *yamledit.Node) {
	for _, reference := range layout.References(root) {
		if reference.Role == layout.Resource && layout.IsRemote(reference.Path) && !s.layout.Holds(s.file.Name, reference.Path) {
			s.missedImage(Image{Place: s.place(reference.Node)}, "the images in a remote resource are not mirrored",
				"keep a copy of it in the repository, or use %s", advice.Command("build", "allow-remote-bases"))
		}
	}
}

func (s *scope) useOf(n *yamledit.Node, inner int) layout.Use {
	use := s.layout.Use(layout.Part{File: s.file.Name, Offset: n.Offset(), Inner: inner})
	use.Always |= layout.CommonOptOut(s.object)
	return use
}

func (s *scope) generatorUse(generator *yamledit.Node) layout.Use {
	use := s.useOf(generator, 0)
	use.Always |= kube.OptOutOf(generator.Get("options")) | kube.OptOutOf(s.object.Get("generatorOptions"))
	return use
}

func (s *scope) configMapGenerator(generator *yamledit.Node, at slot) {
	use, literals := s.generatorUse(generator), generator.Get("literals")
	s.unlessOptedOut(use, kube.NoSubstitution, generator, func() {
		s.substituteEntries(generator, at, func(value *yamledit.Node) bool { return value == literals })
		for _, literal := range literals.Items() {
			s.substituteLiteral(literal)
		}
	})
	for _, literal := range literals.Items() {
		s.mirrorText(use, literal, "")
	}

	if use.Always&kube.NoSubstitution == 0 && s.options.Seal {
		holds := holdsPlaceholder(generator)
		for _, name := range layout.GeneratorInputs(s.file.Name, generator) {
			if input := s.files[name]; input != nil && input.isText {
				holds = holds || placeholder.Present(string(input.output().Data))
			}
		}
		s.seal(generator, "options", holds)
	}
}

// secretGenerator leaves the literals: Flux only ever sees them encoded.
func (s *scope) secretGenerator(generator *yamledit.Node, at slot) {
	literals := generator.Get("literals")
	s.unlessOptedOut(s.generatorUse(generator), kube.NoSubstitution, generator, func() {
		s.substituteEntries(generator, at, func(value *yamledit.Node) bool { return value == literals })
		for _, literal := range literals.Items() {
			if s.substitutes() && strings.Contains(literal.Text(), "${") {
				s.warn(s.place(literal), rules.NotTransformed, "placeholders in a secretGenerator are not substituted, here or by Flux",
					"write the Secret as a manifest with stringData")
			}
		}
	})
}

func (s *scope) inlinePatch(patch layout.PatchEntry) {
	host := patch.Inline
	var edits []yamledit.Edit
	for _, source := range yamledit.Split(host.Value) {
		parse := func() (*yamledit.Document, error) { return host.ParseEmbedded(source) }
		document, err := parse()
		if err == nil && document.Root != nil && !kube.IsEncrypted(document.Root) {
			s.patch(document, parse, s.useOf(host, document.Root.Offset()), patch.Target)
			var more []yamledit.Edit
			more, err = document.Edits()
			edits = append(edits, more...)
		}
		if err != nil {
			s.documentFault(err)
		}
	}
	if len(edits) > 0 {
		host.Patch(edits)
	}
}
