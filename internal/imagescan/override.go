package imagescan

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// TransformerKind is the kind of kustomize's plugin that holds one entry of images:.
const TransformerKind = "ImageTagTransformer"

// override handles an entry of kustomize's images:. Whether its name moves is
// the caller's decision, since that depends on the manifests that it selects.
func (s *Scanner) override(entry *yamledit.Node) {
	version := ""
	if tag := entry.Get("newTag").Text(); tag != "" {
		version = ":" + tag
	}
	if digest := entry.Get("digest").Text(); digest != "" {
		version += "@" + digest
	}

	selector, replacement := firstText(entry, "name"), firstText(entry, "newName")
	if selector != nil {
		site := Site{Node: selector, Reference: selector.Value, Form: OverrideName}
		if replacement == nil && version != "" && !imageref.HasVersion(selector.Value) {
			site.Reference += version
		}
		patch(selector, s.mirror(site, selector.Value))
	}
	if replacement != nil {
		site := Site{Node: replacement, Reference: replacement.Value + version}
		if version == "" {
			site.Form = Repository
		}
		_, site.Left = judge(replacement.Value, certain)
		patch(replacement, s.mirror(site, replacement.Value))
	}
}

// overrideStrings handles the same entries in the spelling of `kustomize edit set image`.
func (s *Scanner) overrideStrings(list *yamledit.Node) {
	for _, item := range list.Items() {
		selector, replacement, renames := strings.Cut(item.Text(), "=")
		if !renames {
			s.visit(Site{Node: item, Reference: selector, Left: selects})
			continue
		}
		site := Site{Node: item, Offset: len(selector) + len("="), Reference: replacement}
		if isSite, left := judge(replacement, certain); isSite {
			site.Left = left
			patch(item, s.mirror(site, replacement))
		}
	}
}
