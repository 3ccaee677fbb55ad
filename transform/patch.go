package transform

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// patch transforms a strategic merge or JSON patch, typed by what it is applied
// to. reparse gives a fresh copy of the document; target may be nil.
func (s *scope) patch(document *yamledit.Document, reparse func() (*yamledit.Document, error), use layout.Use, target *yamledit.Node) {
	root := document.Root
	if len(use.Targets) == 0 {
		use.Targets = []kube.Type{layout.DeclaredTarget(target, root)}
	}
	use.Always |= kube.OptOutOf(root.Get("metadata"))
	if s.object == nil {
		s.object = root
	}
	s.objectType = use.Targets[0]

	s.unlessOptedOut(use, kube.NoSubstitution, root, func() {
		if s.hasWork(root) {
			s.substitutePatch(root, use.Targets[0])
			s.checkOtherTargets(document, reparse, use.Targets)
		}
	})
	if annotation := annotationOf(root); annotation != nil && s.options.Live != nil {
		s.liveFault(s.place(annotation), "a patch's annotation is resolved only in a build", s.options.Live.LeavesAnnotations())
	}
	s.mirrorImages(use, root, true)
	if use.Always&kube.NoMirroring == 0 && s.mirrors() {
		s.checkPullPolicy(root)
	}

	switch {
	case !s.options.Seal, s.isHeld, use.Always&kube.NoSubstitution != 0, !holdsPlaceholder(root):
	case root.Kind == yamledit.Mapping:
		s.seal(root, "metadata", true)
	default:
		s.fail(s.place(root), rules.Seal, "this JSON patch still holds ${ or $$, and its targets cannot be sealed from here",
			"use %s, write it as a strategic merge patch, or turn sealing off", advice.Command("build", ""))
	}
}

func (s *scope) substitutePatch(root *yamledit.Node, target kube.Type) {
	at := slot{typ: s.schemaOf(target), foreign: foreignOf(root)}
	if at.typ == nil {
		at.typ = schema.Lookup("", "")
	}
	if !kube.IsJSONPatch(root) {
		s.substitute(root, at)
		return
	}
	text := slot{typ: schema.Lookup("", "")}.field("kind")
	for _, operation := range root.Items() {
		for key, value := range operation.AllEntries() {
			if key.Value != "value" {
				s.substitute(value, text)
			}
		}
		if value := operation.Get("value"); value != nil {
			s.substitute(value, at.follow(kube.PatchPath(operation)))
		}
	}
}

func (at slot) follow(steps []string) slot {
	for _, step := range steps {
		if at.typ.Kind() == schema.List {
			at = at.item()
		} else {
			at = at.field(step)
		}
	}
	return at
}

// checkOtherTargets makes sure that one text of the patch serves all its targets.
func (s *scope) checkOtherTargets(document *yamledit.Document, reparse func() (*yamledit.Document, error), targets []kube.Type) {
	want, _ := document.Edits() // A fault in writing is reported when the document is written.
	for _, target := range targets[1:] {
		other, err := reparse()
		if err != nil {
			continue
		}
		trial := &scope{run: s.run, file: s.file, source: s.source, object: s.object, objectType: target}
		trial.substitutePatch(other.Root, target)
		if got, _ := other.Edits(); !slices.Equal(got, want) {
			s.fail(s.place(document.Root), rules.SharedFile,
				fmt.Sprintf("this patch needs one type for %s and another for %s", targets[0].Kind, target.Kind),
				"tag its placeholders (!!str, !!int), give each kind its own patch, or use %s", advice.Command("build", ""))
			return
		}
	}
}

// checkPullPolicy warns of a patch that stops an image from being pulled. The
// image stands in a base that other overlays may share, and is mirrored there.
func (s *scope) checkPullPolicy(root *yamledit.Node) {
	for n := range root.Scalars() {
		if n.Value != "Never" || n.Parent().Get("image") != nil {
			continue
		}
		if n.Key().Text() == "imagePullPolicy" || strings.HasSuffix(n.Parent().Get("path").Text(), "/imagePullPolicy") {
			s.warn(s.place(n), rules.PullPolicy, "this patch sets the pull policy Never, and the image that it applies to is mirrored all the same",
				"to keep that image's name, %s for it, or use %s", advice.Pass("skip-image", ""), advice.Command("build", ""))
		}
	}
}
