package layout

import (
	"cmp"
	"path"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

type kustomization struct {
	file      string
	root      *yamledit.Node
	hasRemote bool

	patches []patch
}

// readKustomization parses a kustomization file. It returns nil if the file holds some other object.
func readKustomization(name, text string, limits yamledit.Limits) *kustomization {
	k := &kustomization{file: name, root: cmp.Or(yamledit.Roots(text, limits)...)}
	if t := kube.TypeOf(k.root); t.APIVersion != "" && !t.IsKustomizeFile() {
		return nil
	}
	return k
}

func resolve(file, reference string) string { return path.Join(path.Dir(file), reference) }

// PatchEntry is one patch of a kustomization: either Inline or Path is set.
type PatchEntry struct {
	Inline *yamledit.Node
	Path   *yamledit.Node
	// Target is nil if the patch names its own object.
	Target *yamledit.Node
}

// Patches returns the patches of a kustomization, in all three spellings.
func Patches(root *yamledit.Node) []PatchEntry {
	var patches []PatchEntry
	for _, item := range itemsOf(root, "patchesStrategicMerge") {
		if strings.ContainsAny(item.Text(), "\n{") {
			patches = append(patches, PatchEntry{Inline: item})
		} else {
			patches = append(patches, PatchEntry{Path: item})
		}
	}
	for _, item := range itemsOf(root, "patches", "patchesJson6902") {
		patch := PatchEntry{Path: Field(item, "path"), Target: Field(item, "target")}
		if text := Field(item, "patch"); text.Text() != "" {
			patch.Inline = text
		}
		patches = append(patches, patch)
	}
	return patches
}

// CommonOptOut returns the opt-outs that a kustomization puts on everything that it builds.
func CommonOptOut(root *yamledit.Node) kube.OptOut {
	optOut := kube.OptOutOfMap(root.Get("commonAnnotations")) | kube.OptOutOfMap(root.Get("commonLabels"))
	for _, labels := range root.Get("labels").Items() {
		optOut |= kube.OptOutOfMap(labels.Get("pairs"))
	}
	return optOut
}
