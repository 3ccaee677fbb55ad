package transform

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// patch transforms a strategic merge or JSON patch, typed by what it is applied
// to. reparse gives a fresh copy of the document; target may be nil.
func (k kustomizer) patch(parsed *yamledit.Document, reparse func() (*yamledit.Document, error), use layout.Use, target *yamledit.Node) {
	root := parsed.Root
	if len(use.Targets) == 0 {
		use.Targets = []kube.Type{layout.DeclaredTarget(target, root)}
	}
	use.Always |= kube.OptOutOf(root.Get("metadata"))
	k.objectType = use.Targets[0]

	k.unlessOptedOut(use, kube.NoSubstitution, root, func() {
		if k.substituter.hasWork(root) {
			k.substituter.substitutePatch(root, use.Targets[0], slot{})
			k.checkOtherTargets(parsed, reparse, use.Targets)
		}
	})
	if annotation := annotationOf(root); annotation != nil && hooks.Of(k.options).Live != nil {
		k.waiter.liveFault(k.place(annotation), "a patch's annotation is resolved only in a build", hooks.Of(k.options).Live.LeavesAnnotations())
	}
	k.mirrorer.mirrorPatch(use, root)
	if use.Always&kube.NoMirroring == 0 && k.options.Images.HasMirror() {
		k.checkPullPolicy(root)
	}

	switch {
	case !k.options.Seal, k.waiter.isHeld, use.Always&kube.NoSubstitution != 0, !root.HoldsPlaceholder():
	case root.Kind == yamledit.Mapping:
		k.seal(root, "metadata")
	default:
		k.fail(k.place(root), rules.Seal, "this JSON patch still holds ${ or $$, and its targets cannot be sealed from here",
			"use %s, write it as a strategic merge patch, or turn sealing off", advice.Command("build", ""))
	}
}

// checkOtherTargets makes sure that one text of the patch serves all its targets.
func (k kustomizer) checkOtherTargets(parsed *yamledit.Document, reparse func() (*yamledit.Document, error), targets []kube.Type) {
	want, _ := parsed.Edits() // A fault in writing is reported when the document is written.
	for _, target := range targets[1:] {
		other, err := reparse()
		if err != nil {
			continue
		}
		trial := k.run.newDocument(k.file, k.source)
		trial.enter(k.object, target)
		trial.substituter.substitutePatch(other.Root, target, slot{})
		if got, _ := other.Edits(); !slices.Equal(got, want) {
			k.fail(k.place(parsed.Root), rules.SharedFile,
				fmt.Sprintf("this patch needs one type for %s and another for %s", targets[0].Kind, target.Kind),
				"tag its placeholders (!!str, !!int), give each kind its own patch, or use %s", advice.Command("build", ""))
			return
		}
	}
}

// checkPullPolicy warns of a patch that stops an image from being pulled. The
// image stands in a base that other overlays may share, and is mirrored there.
func (k kustomizer) checkPullPolicy(root *yamledit.Node) {
	for n := range root.Scalars() {
		if n.Value != "Never" || n.Parent().Get("image") != nil {
			continue
		}
		if n.Key().Text() == "imagePullPolicy" || strings.HasSuffix(n.Parent().Get("path").Text(), "/imagePullPolicy") {
			k.warn(k.place(n), rules.PullPolicy, "this patch sets the pull policy Never, and the image that it applies to is mirrored all the same",
				"to keep that image's name, %s for it, or use %s", advice.Pass("skip-image", ""), advice.Command("build", ""))
		}
	}
}
