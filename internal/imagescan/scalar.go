package imagescan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

func (s *Scanner) scalar(n *yamledit.Node, p place) {
	text := n.Value
	// Most scalars are plain words whose keys do not suggest an image. An image volume calls its image a reference.
	if n.IsNull() || p.promise < certain && !strings.ContainsAny(text, "/:.=") && !mentionsImage(p.label) && p.label != "reference" && !p.isImageName() {
		return
	}
	switch label := nameOf(p.label); {
	case p.promise < certain && p.isRegistry(label, text):
		s.registry(n, p)
	case p.promise < certain && p.isRepository(label, text):
		s.repository(n, nil, p)
	case p.promise < certain && p.inHelmValues && p.label == "registry" && isInRegistry(text) && !imageref.HasVersion(text):
		s.visit(Site{Node: n, Reference: text, Form: Registry, Left: cmp.Or(p.reason(), loneRegistry)})
	case isOneWord(text), p.isPodImage():
		start := len(text) - len(strings.TrimLeft(text, " \t\n"))
		patch(n, s.reference(n, start, strings.TrimSpace(text), p))
	case !s.embedded(n, p):
		patch(n, s.text(n, p))
	}
}

var imageHints = strings.Fields("image Image IMAGE img IMG repo Repo")

// mentionsImage is a quick test that spares most text a closer look.
func mentionsImage(text string) bool { return containsAny(text, imageHints...) }

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func isOneWord(text string) bool {
	text = strings.TrimSpace(text)
	return !strings.Contains(text, "\n") && !strings.ContainsAny(imageref.MaskTemplates(text, "x"), " \t=,;\"'")
}

func patch(n *yamledit.Node, edits []yamledit.Edit) {
	if len(edits) > 0 {
		n.Patch(edits)
	}
}

// reference judges the text at offset in n, and returns the edit that mirrors it.
func (s *Scanner) reference(n *yamledit.Node, offset int, text string, p place) []yamledit.Edit {
	strength, label := p.strength(), nameOf(p.label)
	var kind images.Kind
	if scheme, address, ok := strings.Cut(text, "://"); ok && (scheme == "docker" || scheme == "oci") && imageref.HasVersion(address) {
		offset, text, strength = offset+len(text)-len(address), address, certain
		if scheme == "oci" {
			p.left, kind = cmp.Or(p.left, artifact), images.Artifact
		}
	}
	// Under a name such as DB_HOST, only what is beyond doubt counts.
	isOther := strength < hinted && label.isOther() && !label.isPush()
	if isOther {
		strength = anywhere
	}
	isSite, left := judge(text, strength)
	if !isSite || isOther && left != nil {
		return nil
	}

	site := Site{Node: n, Offset: offset, Reference: text, Kind: kind}
	switch ref, err := imageref.Parse(text); {
	case err != nil, p.isPodImage():
	case strength < named:
		if ref.Version == "" {
			site.Form = Repository
		}
	case p.isBelowHub(ref, strength):
		s.visit(p.belowHub(site))
		return nil
	default:
		version, isElsewhere := p.findVersion()
		if ref.Version == "" {
			site.Reference += version
		}
		if ref.Host == "" {
			left = p.judgeHostless(ref, version, left)
		}
		if site.Reference == ref.Name() && (isElsewhere || p.inHelmValues && ref.Host != "") {
			site.Form = Repository
		}
	}
	site.Left = cmp.Or(p.reason(), left)
	return s.mirror(site, text)
}

// judgeHostless decides on a reference that is called an image and has no host, by what is around it.
func (p place) judgeHostless(ref imageref.Ref, version string, left *Reason) *Reason {
	switch {
	case p.globalRegistry != "", p.hub != "" && left == ambiguous && !strings.Contains(ref.Path, "/"):
		return underGlobal
	case left == nil && p.lacksRepository(ref):
		return bareName
	case left != ambiguous:
		return left
	case p.inHelmValues && version != "": // It is a repository by another name.
		return hostless
	case nameOf(p.label).hasAny(machineWords), nameOf(p.parentKey()).hasAny(machineWords):
		return ambiguous
	case officialImages[ref.Path], strings.Count(ref.Path, "/") == 1 && (version != "" || p.promise >= setting || p.inHelmValues):
		return nil
	default:
		return ambiguous
	}
}

// mirror returns the edit for a site. written is the start of its reference that stands in the node; a tag may stand elsewhere.
func (s *Scanner) mirror(site Site, written string) []yamledit.Edit {
	destination, ok := s.visit(site)
	if !ok {
		return nil
	}
	return site.edits(written, destination)
}

func (s Site) edits(written string, destination images.Destination) []yamledit.Edit {
	return []yamledit.Edit{prefixEdit(s.Offset, written, trimVersion(destination, s.Reference[len(written):]+s.probe()))}
}

func trimVersion(destination images.Destination, version string) string {
	return strings.TrimSuffix(destination.String(), version)
}

// prefixEdit turns old into updated, and leaves the end that they share untouched.
func prefixEdit(offset int, old, updated string) yamledit.Edit {
	for old != "" && updated != "" && old[len(old)-1] == updated[len(updated)-1] {
		old, updated = old[:len(old)-1], updated[:len(updated)-1]
	}
	return yamledit.Edit{Start: offset, End: offset + len(old), Text: updated}
}
