package imagescan

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Charts and operators put a reference together from parts: a hub or a repository, a name, and a tag. This file finds
// the parts that belong to a value, so that its site has the whole reference, or says that it has only a part.

// version returns the tag and digest that stand beside the value, as ":tag@digest".
func (p place) version() string {
	version, _ := p.findVersion()
	return version
}

// findVersion is version. It also reports whether there is a field for one, however empty: then a name alone is not "latest".
func (p place) findVersion() (version string, hasField bool) {
	own, isInList := nameOf(p.label).subject(), p.label != p.key()
	tag, digest, best := "", "", 0
	for key, value := range p.neighbours() {
		label := nameOf(key)
		if !versionWords[label.last()] {
			continue
		}
		// For proxyImage, proxyTag counts most, then imageTag and tag, and initImageTag not at all.
		subject, rank := label[:len(label)-1].subject(), 1
		switch isForImage := slices.ContainsFunc(label, isImageWord); {
		case subject != "" && subject == own:
			rank = 3
		case !isForImage && (len(label) > 1 || isInList && label[0] != "tag"), subject != "" && own != "":
			continue
		case subject != "", isInList && own != "": // It may be the version of another image.
			hasField = true
			continue
		}
		if label.last() == "tag" {
			rank++
		}
		hasField = true
		switch {
		case strings.HasPrefix(value, "sha256:"):
			digest = "@" + value
		case value == "", label.last() != "tag" && label.last() != "version":
		case (len(label) > 1 || isInList) && !imageref.HasVersion("name:"+value):
		case rank > best:
			tag, best = ":"+value, rank
		}
	}
	if strings.Contains(tag, "@") {
		digest = ""
	}
	return tag + digest, hasField || nameOf(p.label).isPart()
}

// neighbours yields the names and values beside the value: the entries of its mapping, or the other variables or flags of its list.
func (p place) neighbours() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for key, value := range p.siblings.Entries() {
			if !yield(key.Value, value.Text()) {
				return
			}
		}
		if p.label == p.key() {
			return
		}
		items := p.list.Items()
		for i, item := range items {
			key, value, hasValue := strings.Cut(item.Text(), "=")
			if item.Is(yamledit.Mapping) {
				key, value = item.Get("name").Text(), item.Get("value").Text()
			} else if !hasValue && i+1 < len(items) {
				value = items[i+1].Text()
			}
			if !yield(key, value) {
				return
			}
		}
	}
}

// subject returns the words that say what an image is for: "proxy" for PROXY_IMAGE_REF, and "" for dockerImage.
func (n name) subject() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(n), isGeneralWord), " ")
}

// isPart is true of imageRepository and baseImage, to which a program adds the tag.
func (n name) isPart() bool {
	return n.last() == "repository" || n.last() == "repo" || slices.Equal(n, name{"base", "image"})
}

// isImageName reports whether the value is the name in image: {name, tag}.
func (p place) isImageName() bool {
	return p.label == "name" && mentionsImage(p.parentKey()) && (p.inHelmValues || p.siblings.Get("tag") != nil) &&
		firstText(p.siblings, "repository", "repo") == nil
}

// accountHosts keep every image below an account, so one element after them is no repository.
var accountHosts = setOf("ghcr.io quay.io gcr.io nvcr.io public.ecr.aws")

// restOf returns what follows a repository without a version to make it whole, as far as that is known. The repository
// may be only an account, as in {repository: quay.io/acme, name: operator, tag: "1"}.
func (p place) restOf(ref imageref.Ref) string {
	if ref.Host == "" || strings.Contains(ref.Path, "/") || imageref.HasTemplate(ref.Path) {
		return p.version()
	}
	last := p.siblings.Get("name").Text()
	hasName := p.label != "name" && nameOf(p.parentKey()).isImage() && last != ref.Path && imageref.Of(last).IsOfficial() && imageref.HasVersion(last+":1")
	switch {
	case hasName && (accountHosts[ref.Host] || ref.IsOfficial() && !officialImages[ref.Path]):
		return "/" + last + p.version()
	case accountHosts[ref.Host], hasName && !ref.IsOfficial():
		return ""
	default:
		return p.version()
	}
}

// systemImages are names on Docker Hub that are also those of machines' images.
var systemImages = setOf("almalinux amazonlinux centos debian fedora rockylinux ubuntu")

// lacksRepository reports whether a name in what looks like a container is rather the image of {repository, image, version}.
func (p place) lacksRepository(ref imageref.Ref) bool {
	if p.promise == certain || p.key() != "image" || containerKeys[p.parentKey()] || p.siblings == nil ||
		!ref.IsOfficial() || ref.Version != "" || officialImages[ref.Path] || systemImages[ref.Path] {
		return false
	}
	hasRepository := func(n *yamledit.Node) bool {
		return n.Get("image") != nil && cmp.Or(n.Get("repository"), n.Get("registry")) != nil
	}
	if outer := p.siblings.Parent(); hasRepository(p.siblings) || outer != nil && len(outer.Content) <= 2*maxSiblings && slices.ContainsFunc(outer.Content, hasRepository) {
		return true
	}
	for key := range p.siblings.Entries() {
		if containerFields[key.Value] && key.Value != "imagePullPolicy" {
			return false
		}
	}
	return true
}

// withHub returns the place with the hub and the tag that a mapping, or its global, sets for all that is in it.
func (p place) withHub(n *yamledit.Node) place {
	if len(n.Content) > 2*maxSiblings {
		return p
	}
	take := func(at place, n *yamledit.Node) {
		if hub := strings.TrimSuffix(n.Get("hub").Text(), "/"); hub != "" {
			p.hub = ""
			if at = at.enter("hub", n); at.isRegistry(name{"hub"}, hub) && isRegistryPrefix(hub) && at.reason() == nil {
				p.hub = hub
			}
		}
		if p.hub != "" {
			p.hubTag, p.hubVariant = cmp.Or(n.Get("tag").Text(), p.hubTag), cmp.Or(n.Get("variant").Text(), p.hubVariant)
		}
	}
	if global := n.Get("global"); global != nil {
		take(p.enter("global", n), global)
	}
	take(p, n)
	return p
}

// isBelowHub reports whether the value is a plain name that a hub is put before.
func (p place) isBelowHub(ref imageref.Ref, strength promise) bool {
	return p.hub != "" && strength == named && p.label == "image" && ref.Host == "" && ref.Version == "" && ref.IsOfficial() && !officialImages[ref.Path]
}

// belowHub returns the site of such a name. The name itself stays, since its hub moves.
func (p place) belowHub(site Site) Site {
	site = Site{Node: site.Node, Offset: site.Offset, Reference: p.hub + "/" + site.Reference, Form: Repository, Left: p.reason()}
	if p.hubTag != "" {
		site.Reference, site.Form = site.Reference+":"+strings.TrimSuffix(p.hubTag+"-"+p.hubVariant, "-"), Whole
	}
	return site
}
