package transform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

// mirroring is what the documents of a run share to mirror their images.
type mirroring struct {
	options images.Options
	mirror  *images.Mirror
	rules   []imagescan.Rule
	layout  *layout.Layout
	folders func() map[string]bool
	// pullSecret is nil if there is none to give.
	pullSecret *pullSecret
	// earlyFates are those of the documents that were transformed before the kustomizations.
	earlyFates fates
}

// mirrorer lists the images of one document, and points them at the mirror. A nil one does nothing.
type mirrorer struct {
	*recorder
	*mirroring
	// isCopied is set for a file that must not change.
	isCopied bool
	// isInPatch is set while the text is that of a kustomization's patch.
	isInPatch bool
}

// mirrorImages mirrors the images at or below root, except in the skipped nodes. An object that is partial, such as a patch, need not name its image.
func (m *mirrorer) mirrorImages(use layout.Use, root *yamledit.Node, isPartial bool, skipped ...*yamledit.Node) {
	m.scan(use, root, func(scanner *imagescan.Scanner) error {
		scanner.SetAside = skipped
		return scanner.Scan(root, m.objectType, isPartial)
	})
}

// mirrorPatch is mirrorImages for a patch of a kustomization.
func (m *mirrorer) mirrorPatch(use layout.Use, root *yamledit.Node) {
	if m == nil {
		return
	}
	inPatch := *m
	inPatch.isInPatch = true
	inPatch.mirrorImages(use, root, true)
	if !m.isCopied {
		m.unlessOptedOut(use, kube.NoMirroring, root, func() { m.keepPullSecret(root, use) })
	}
}

// mirrorInlineSource mirrors only the URL of a release's own OCIRepository.
func (m *mirrorer) mirrorInlineSource(use layout.Use, object *yamledit.Node) {
	if url := object.Get("spec", "chart", "spec", "url"); url != nil {
		m.scan(use, url, func(scanner *imagescan.Scanner) error { return scanner.InlineSource(object) })
	}
}

func (m *mirrorer) mirrorText(use layout.Use, n *yamledit.Node, label string) {
	if n.Is(yamledit.Scalar) {
		m.scan(use, n, func(scanner *imagescan.Scanner) error { return scanner.Text(n, label) })
	}
}

// scan runs a walk with a new scanner. The images of an object that opts out are listed as left.
func (m *mirrorer) scan(use layout.Use, root *yamledit.Node, walk func(*imagescan.Scanner) error) {
	if m == nil {
		return
	}
	scanner := &imagescan.Scanner{Rules: m.rules, OCISources: m.options.OCISources, HTTPCharts: m.options.HTTPCharts, Visit: m.visitImage, Removes: m.reportRemoval}
	if use.Always&kube.NoMirroring != 0 || m.isCopied {
		use = layout.Use{}
		scanner.Visit = func(site imagescan.Site) (images.Destination, bool) {
			site.Left = imagescan.OptedOut
			return m.visitImage(site)
		}
	} else if m.pullSecret != nil {
		scanner.PullSecret, scanner.Lacks = m.pullSecret.PullSecret, func(login imagescan.Login) { m.logIn(login, use) }
	}
	m.unlessOptedOut(use, kube.NoMirroring, root, func() {
		if err := walk(scanner); err != nil {
			m.documentFault(err)
		}
	})
}

func (m *mirrorer) visitImage(site imagescan.Site) (images.Destination, bool) {
	move, isSelector := site.MoveTo(m.mirror), site.Form == imagescan.OverrideName
	switch {
	case site.Reference == "" && site.Left == imagescan.OptedOut:
		return move.Destination, false
	case isSelector && site.Left == nil && errors.Is(move.Err, imageref.ErrInvalid):
		if m.extendPattern(site) {
			return move.Destination, false
		}
		move.Left = &imagescan.Reason{Why: move.Left.Why} // A regular expression is no mistake.
	case isSelector && move.Left == nil:
		move.Left = m.overrideStays(site, move.Destination)
	case !isSelector && !errors.Is(move.Err, images.ErrMirrored):
		m.fates.note(site.Reference, move.Left == nil, m.isSecret(site))
	}
	site.Left = move.Left
	m.recordImage(site, move.Name)
	return move.Destination, site.Left == nil
}

func (m *mirrorer) recordImage(site imagescan.Site, mirrored string) {
	image := Image{
		Place:   m.placeIn(site.Node, site.Offset),
		Kind:    site.Kind,
		Partial: site.IsPartial(),
		Secret:  m.isSecret(site),
	}
	image.Selector = site.Form == imagescan.OverrideName
	if image.Selector && site.Reference != site.Node.Value {
		image.Partial = false // The reference includes the entry's newTag, so it can be pulled.
	}
	if !image.Secret {
		image.Reference = site.Reference
	}
	if site.Left != nil {
		image.Left = site.Left.Why
		m.images = append(m.images, image)
		if site.Left.Fix != "" {
			m.missedImage(image, site.Left.Why, site.Left.Fix, site.Left.Terms...)
		}
		return
	}
	if !image.Secret {
		image.Mirror = mirrored
	}
	m.images = append(m.images, image)
	m.note(Change{Place: image.Place, Rule: ruleImage, Before: image.Reference, After: image.Mirror, Secret: image.Secret})
}

// reportRemoval names the fields that leave a source with its origin.
func (m *mirrorer) reportRemoval(fields []*yamledit.Node) {
	var names []string
	for _, field := range fields {
		if name := field.Key().Value; m.pullSecret == nil || name == "certSecretRef" || name == "insecure" { // The pull secret takes the place of the others.
			names = append(names, name)
		}
	}
	if names == nil {
		return
	}
	m.warn(m.place(fields[0].Key()), rules.SourceLogin, "the source moves to the mirror, and loses what belongs to its origin's host: "+strings.Join(names, ", "),
		"%s gives it a login; if the mirror needs more, write that and the mirror's URL into the source, which then keeps it", advice.Option("pull-secret", ""))
}

func (m *mirrorer) missedImage(image Image, why, fix string, terms ...advice.Term) {
	if !m.options.HasMirror() {
		return
	}
	message := why
	if image.Reference != "" || image.Secret {
		message = fmt.Sprintf("%s is not mirrored: %s", shown(image.Reference, image.Secret), why)
	}
	m.miss(image.Place, rules.ImageLeft, message, fix, terms...)
}

// miss reports what StrictImages makes an error.
func (m *mirrorer) miss(place Place, rule, message, fix string, terms ...advice.Term) {
	report := m.warn
	if m.options.StrictImages {
		report = m.fail
	}
	report(place, rule, message, fix, terms...)
}

// isSecret reports whether a reference is in a Secret, or was made from a secret value.
func (m *mirrorer) isSecret(site imagescan.Site) bool {
	if site.Reference == "" {
		return false
	}
	if m.objectType.IsCore("Secret") || m.secretValues.In(site.Reference) {
		return true
	}
	for n := site.Node; n != nil; n = n.Enclosing() {
		if m.secrets[n] {
			return true
		}
	}
	// A registry or a tag may come from the fields beside it.
	parent := site.Node.Parent()
	return m.secrets != nil && parent != nil && !strings.Contains(site.Node.Value, site.Reference) &&
		slices.ContainsFunc(parent.Content, func(n *yamledit.Node) bool { return m.secrets[n] })
}

// collisionWarnings adds images to those of a call. It only warns: a front end judges the images of all its calls together.
func collisionWarnings(collisions *imagescan.Collisions, images []Image) (found []Diagnostic) {
	for _, image := range images {
		message, _ := collisions.Add(imagescan.Use{
			Reference: image.Reference, Mirror: image.Mirror, Object: image.Object, Field: image.Field, Kind: image.Kind, Partial: image.Partial, Selector: image.Selector,
		})
		if message != "" {
			found = append(found, Diagnostic{Place: image.Place, Severity: SeverityWarning, Rule: rules.ImageCollision, Message: message}.advised(
				"unless they are the same, %s, or give each origin its own prefix with %s", advice.Pass("keep-host", ""), advice.Option("mirror", "")))
		}
	}
	return found
}
