package transform

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

// An entry of images: selects references by name. If they move and it does
// not, or the other way round, it silently stops matching, and the wrong
// tag is deployed. So its name follows the references that it selects.

// fate is what became of the references with one name.
type fate uint8

const (
	moved fate = 1 << iota
	stayed
	// concealed is set beside the others for a name that is secret.
	concealed
)

// fates are by the name of an image, without its version.
type fates map[string]fate

func (f fates) note(reference string, isMoved, isSecret bool) {
	name := imageref.Of(reference).Name()
	if isMoved {
		f[name] |= moved
	} else {
		f[name] |= stayed
	}
	if isSecret {
		f[name] |= concealed
	}
}

func (f fates) with(other fates) fates {
	if f == nil {
		return other
	}
	for name, fate := range other {
		f[name] |= fate
	}
	return f
}

// overrideStays returns why the name of an images: entry must not move, or nil if it must.
func (m *mirrorer) overrideStays(site imagescan.Site, destination images.Destination) *imagescan.Reason {
	name, renames := imageref.Of(site.Reference).Name(), site.Node.Parent().Get("newName") != nil
	elsewhere := &imagescan.Reason{Why: "it selects images in manifests that are not rendered here"}
	if !renames {
		elsewhere.Fix = "add newName: " + imageref.Of(destination.String()).Name() + " to the entry"
	}

	own := m.fates[name]
	all := own | m.earlyFates[name]
	switch {
	case m.objectType.IsKustomizeFile(), m.objectType.Kind == imagescan.TransformerKind:
		if all&moved == 0 && m.layout.HasRemote(m.fileName) {
			return elsewhere
		}
	case own&moved != 0: // A post-renderer, for an image that the release's own values name.
	case all&moved == 0 || !kube.TypeOf(m.object).IsFluxKustomization():
		return elsewhere
	case !m.appliesInput():
		elsewhere.Fix = "if this Kustomization applies manifests that were mirrored, change name to " + imageref.Of(destination.String()).Name()
		return elsewhere
	}

	if all&^concealed == stayed {
		return &imagescan.Reason{Why: "the images that it selects were left"}
	}
	if all&stayed != 0 || m.layout.HasRemote(m.fileName) {
		image := Image{Place: m.place(site.Node)}
		m.missedImage(image, "this entry moves with the images that were mirrored, and will not match any of that name that were left or are fetched",
			"add a second entry with the old name, or use %s", advice.Command("build", ""))
	}
	return nil
}

// appliesInput reports whether the path of the present Flux Kustomization may be a folder of the input.
func (m *mirrorer) appliesInput() bool {
	return m.folders()[strings.TrimPrefix(path.Clean("/"+m.object.Get("spec", "path").Text()), "/")]
}

// extendPattern adds to a selector that is a regular expression the new names of the
// references that it matched. It reports whether there were any.
func (m *mirrorer) extendPattern(site imagescan.Site) bool {
	before := site.Node.Value
	pattern, err := regexp.Compile("^" + before + "$")
	if err != nil || m.isSecret(site) {
		return false
	}
	var names []string
	for _, known := range []fates{m.fates, m.earlyFates} {
		for name, fate := range known {
			if fate&moved == 0 || fate&concealed != 0 || !pattern.MatchString(name) {
				continue
			}
			destination, err := m.mirror.Rewrite(name)
			if err == nil && !pattern.MatchString(destination.String()) {
				names = append(names, regexp.QuoteMeta(destination.String()))
			}
		}
	}
	if names == nil {
		return false
	}
	slices.Sort(names)
	after, place := "("+before+"|"+strings.Join(slices.Compact(names), "|")+")", m.place(site.Node)
	site.Node.SetString(after)
	m.images = append(m.images, Image{Place: place, Reference: before, Mirror: after, Partial: true, Selector: true})
	m.note(Change{Place: place, Rule: ruleImage, Before: before, After: after})
	return true
}

// foldersOf returns what a spec.path could call the files' folders. The repository's root is not known,
// so a/b/c.yaml gives a, b, a/b and the root itself.
func foldersOf(files []*file) map[string]bool {
	folders := map[string]bool{}
	for _, f := range files {
		if f.Handling != Detect {
			continue
		}
		names := strings.Split(f.Name, "/")
		for end := range names {
			for start := range end + 1 {
				folders[strings.Join(names[start:end], "/")] = true
			}
		}
	}
	return folders
}

// reportRemote points out what kustomize will fetch, whose images are out of reach.
func (m *mirrorer) reportRemote(root *yamledit.Node) {
	if m == nil {
		return
	}
	for _, reference := range layout.References(root) {
		if reference.Role == layout.Resource && layout.IsRemote(reference.Path) && !m.layout.Holds(m.fileName, reference.Path) {
			m.missedImage(Image{Place: m.place(reference.Node)}, "the images in a remote resource are not mirrored",
				"keep a copy of it in the repository, or use %s", advice.Command("build", "allow-remote-bases"))
		}
	}
}
