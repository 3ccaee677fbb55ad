package imagescan

import (
	"errors"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Form says how much of a reference a site holds.
type Form uint8

// The forms of site.
const (
	// Whole is a reference that is pulled as it stands.
	Whole Form = iota
	// Repository lacks the tag, which something else supplies.
	Repository
	// Registry is only a host, perhaps with a path.
	Registry
	// OverrideName is the name by which an entry of images: selects references.
	OverrideName
)

// Site is one place that names an image, or should.
type Site struct {
	// Node holds the reference, from the byte Offset of its value.
	Node   *yamledit.Node
	Offset int
	// Reference is put together from several fields where Helm values split it.
	Reference string
	Form      Form
	Kind      images.Kind
	// IsWeb is set for the URL of a Helm repository of HTTP.
	IsWeb bool
	// Left is set if the site must not be rewritten.
	Left *Reason
}

// IsPartial reports whether the site's reference cannot be pulled as it stands.
func (s Site) IsPartial() bool { return s.Form != Whole || imageref.HasTemplate(s.Reference) }

// probe returns what must follow the site's reference to make it one that a mirror can rewrite.
func (s Site) probe() string {
	switch {
	case s.IsWeb:
		return "/chart"
	case s.Form == Registry:
		return RegistryProbe
	default:
		return ""
	}
}

// Move is what a mirror makes of a site.
type Move struct {
	// Destination is for Scanner.Visit to return, and Name is the new name in the site's own form.
	Destination images.Destination
	Name        string
	// Left is set if the site stays.
	Left *Reason
	// Err is the error of Mirror.Rewrite.
	Err error
}

// MoveTo asks a mirror for the site's new name. A site that is left is no miss if the mirror would not take it anyway.
func (s Site) MoveTo(mirror *images.Mirror) Move {
	probe, rewrite := s.probe(), mirror.Rewrite
	if s.IsWeb {
		rewrite = mirror.RewriteChart
	}
	destination, err := rewrite(s.Reference + probe)
	move := Move{destination, trimVersion(destination, probe), s.Left, err}
	isSettled := errors.Is(err, images.ErrSkipped) || errors.Is(err, images.ErrMirrored)
	switch {
	case s.Left == nil && errors.Is(err, imageref.ErrInvalid):
		move.Left = invalid
	case isSettled && s.Reference != "", err != nil && s.Left == nil:
		move.Left = &Reason{Why: err.Error()}
	case errors.Is(err, images.ErrNoMirror) && (s.IsWeb || imageref.HasHost(s.Reference+probe)):
		move.Left = &Reason{Why: s.Left.Why}
	}
	return move
}

// Reason says why a site is left.
type Reason struct {
	Why string
	// Fix is set for a miss: an image that will probably be pulled from its origin.
	Fix string
	// Terms, if any, are those for which Fix is a format.
	Terms []advice.Term
}

// Miss returns the reason for an image that will probably be pulled from its origin.
func Miss(why, fix string, terms ...advice.Term) *Reason { return &Reason{why, fix, terms} }

// OptedOut is the reason for each site of an object that opts out of mirroring.
var OptedOut = &Reason{Why: "its object opts out"}

// Encrypted is the reason for each site that can be read in an object that SOPS has encrypted.
var Encrypted = Miss("SOPS has encrypted its object, and a change would break the checksum", "keep only Secrets encrypted, or "+byHand, skipImage)

// IsPulled reports whether a reference that is left for a reason is probably pulled from outside the mirror.
func IsPulled(why string) bool {
	return !slices.Contains([]string{"", images.ErrMirrored.Error(), neverPulled.Why, injected.Why, wholeValue.Why, fragment.Why, pushed.Why, policy.Why}, why)
}

// IsAccepted reports whether a reference that is left for a reason stays outside by the user's wish, or because Flux only scans it.
func IsAccepted(why string) bool {
	return why == OptedOut.Why || why == images.ErrSkipped.Error() || why == scanned.Why
}

const byHand = "write the mirror's name there, or %s if it is not pulled"

var (
	skipImage = advice.Pass("skip-image", "")

	neverPulled  = &Reason{Why: "its pull policy is Never"}
	injected     = &Reason{Why: "an admission webhook or a build tool supplies the image"}
	wholeValue   = &Reason{Why: "a template supplies the whole reference"}
	fragment     = &Reason{Why: "it is only a part of a reference"}
	pushed       = &Reason{Why: "it is a push destination"}
	policy       = &Reason{Why: "it is a pattern in a policy or a selector"}
	scanned      = &Reason{Why: "Flux scans it for tags and does not pull it"}
	ociSource    = &Reason{Why: "oci:// sources are mirrored only with --oci-sources"}
	unresolved   = Miss("its host is still a placeholder", "define the variable, or give it the mirror's name where it is set")
	invalid      = Miss("it is not a valid image reference", "correct it, or %s", skipImage)
	ambiguous    = Miss("nothing shows that it is a container image", "add its host or tag, or name the field with %s; else %s", advice.Option("image-path", ""), skipImage)
	hostless     = Miss("it has no host, and the chart may put its own in front", "write the host in it, or set the chart's registry value")
	bareName     = Miss("it is only a name, and an operator may put a repository in front", "set the repository beside it, write the whole reference, or %s", skipImage)
	underGlobal  = Miss("it has no host, and the chart may put its global registry in front", "write the host in it, or %s", skipImage)
	perhapsPush  = Miss("it may be a push destination", byHand, skipImage)
	insideText   = Miss("it is inside a script or other text", byHand, skipImage)
	selects      = Miss("it also selects the images to change, by their old name", "write it as NAME=REFERENCE")
	artifact     = Miss("it is the URL of an OCI artifact", byHand, skipImage)
	loneRegistry = Miss("it is a registry, and nothing shows that images are pulled from it", byHand, skipImage)
	unnamedImage = Miss("it names no image, so its chart or operator will choose one", "set the image in it, or annotate it flux-transform.dev/images: disabled")
	unseenChart  = Miss(unnamedImage.Why, "build it with %s, set the image in it, or annotate it flux-transform.dev/images: disabled", advice.Option("charts", ""))
)
