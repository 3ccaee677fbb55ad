package transform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/imageref"
	"github.com/flux-transform/flux-transform/internal/core/imagescan"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

var optedOut = &imagescan.Reason{Why: "its object opts out"}

func (s *scope) mirrorImages(use layout.Use, root *yamledit.Node, isPartial bool) {
	s.scan(use, root, func(scanner *imagescan.Scanner) error { return scanner.Scan(root, s.objectType, isPartial) })
}

func (s *scope) mirrorText(use layout.Use, n *yamledit.Node, label string) {
	if n.Is(yamledit.Scalar) {
		s.scan(use, n, func(scanner *imagescan.Scanner) error { return scanner.Text(n, label) })
	}
}

// scan also walks what opts out, so that its images are listed as left.
func (s *scope) scan(use layout.Use, root *yamledit.Node, walk func(*imagescan.Scanner) error) {
	if !s.scansImages {
		return
	}
	isOptedOut := use.Always&kube.NoMirroring != 0 || s.file.Handling == Copy
	scanner := &imagescan.Scanner{
		Rules: s.imageRules, OCISources: s.options.Images.OCISources, SetAside: s.setAside,
		Visit: func(site imagescan.Site) (images.Destination, bool) {
			if isOptedOut {
				site.Left = optedOut
			}
			return s.visitImage(site)
		},
	}
	work := func() {
		if err := walk(scanner); err != nil {
			s.documentFault(err)
		}
	}
	if isOptedOut {
		work()
	} else {
		s.unlessOptedOut(use, kube.NoMirroring, root, work)
	}
}

func (s *scope) visitImage(site imagescan.Site) (images.Destination, bool) {
	probe := ""
	if site.Form == imagescan.Registry {
		probe = imagescan.RegistryProbe
	}
	destination, err := s.mirror.Rewrite(site.Reference + probe)
	isSettled := errors.Is(err, images.ErrSkipped) || errors.Is(err, images.ErrMirrored)
	switch {
	case site.Reference == "" && site.Left == optedOut:
		return destination, false
	case isSettled && site.Reference != "", err != nil && site.Left == nil:
		site.Left = &imagescan.Reason{Why: err.Error()}
		if errors.Is(err, imageref.ErrInvalid) && site.Form != imagescan.OverrideName {
			site.Left = imagescan.Miss(site.Left.Why, "correct it, or %s", advice.Pass("skip-image", ""))
		}
	case errors.Is(err, images.ErrNoMirror) && imageref.HasHost(site.Reference+probe):
		site.Left = &imagescan.Reason{Why: site.Left.Why}
	}
	if site.Form == imagescan.OverrideName && site.Left == nil {
		site.Left = s.overrideStays(site, destination)
	}
	if site.Form != imagescan.OverrideName && !errors.Is(err, images.ErrMirrored) {
		s.noteFate(site.Reference, site.Left == nil)
	}
	s.recordImage(site, strings.TrimSuffix(destination.String(), probe))
	return destination, site.Left == nil
}

func (s *scope) recordImage(site imagescan.Site, mirrored string) {
	image := Image{
		Place:   s.placeAt(site.Node, site.Node.PositionAt(site.Offset)),
		Partial: site.Form != imagescan.Whole || imageref.MaskTemplates(site.Reference, "\x00") != site.Reference,
		Secret:  s.isSecret(site),
	}
	if image.Selector = site.Form == imagescan.OverrideName; image.Selector && site.Reference != site.Node.Value {
		image.Partial = false // With its newTag it is what will be pulled.
	}
	if !image.Secret {
		image.Reference = site.Reference
	}
	if site.Left != nil {
		image.Left = site.Left.Why
		s.images = append(s.images, image)
		if site.Left.Fix != "" {
			s.missedImage(image, site.Left.Why, site.Left.Fix, site.Left.Terms...)
		}
		return
	}
	if !image.Secret {
		image.Mirror = mirrored
	}
	s.images = append(s.images, image)
	s.note(Change{Place: image.Place, Rule: ruleImage, Before: image.Reference, After: image.Mirror, Secret: image.Secret})
}

func (s *scope) missedImage(image Image, why, fix string, terms ...advice.Term) {
	if !s.mirrors() {
		return
	}
	message := why
	if image.Reference != "" || image.Secret {
		message = fmt.Sprintf("%s is not mirrored: %s", shown(image.Reference, image.Secret), why)
	}
	report := s.warn
	if s.options.Images.StrictImages {
		report = s.fail
	}
	report(image.Place, rules.ImageLeft, message, fix, terms...)
}

// isSecret reports whether a reference is in a Secret, or was made from a secret value.
func (s *scope) isSecret(site imagescan.Site) bool {
	if site.Reference == "" {
		return false
	}
	if s.objectType.IsCore("Secret") || s.secretValues.In(site.Reference) {
		return true
	}
	for n := site.Node; n != nil; n = n.Enclosing() {
		if s.secrets[n] {
			return true
		}
	}
	// A registry or a tag may come from the fields beside it.
	parent := site.Node.Parent()
	return s.secrets != nil && parent != nil && !strings.Contains(site.Node.Value, site.Reference) &&
		slices.ContainsFunc(parent.Content, func(n *yamledit.Node) bool { return s.secrets[n] })
}
