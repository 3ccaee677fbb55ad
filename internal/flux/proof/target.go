package proof

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// target is something to build: a kustomization file, or a Flux Kustomization with the folder that it names.
type target struct {
	dir string
	// file is the path of the file that has it.
	file string
	// flux returns a Flux Kustomization as it is in a version of the tree, or nil. It is nil for a kustomization file.
	flux func(version) *kustomize.Flux
	// isForeign is set for a Flux Kustomization that seems to read another source, where its path means another folder.
	isForeign bool
	// isComponent is set for a kustomization that can be built only within another.
	isComponent bool
	edits       []*edit
	// uses are the files and folders that it takes in.
	uses []string
}

// edit is an entry of a kustomization that may select, copy or change an image.
type edit struct {
	place transform.Place
	// text is the entry, with the file that it names.
	text string
	// isImages is set for an entry of images:, which acts only on the images that it names.
	isImages bool
	// needsProof is set if the entry is worth a warning when its build cannot be compared.
	needsProof bool
}

func (p *prover) findTargets() {
	for _, entry := range p.entries {
		if !layout.IsKustomizationFile(entry.Name) {
			continue
		}
		root := cmp.Or(yamledit.Roots(yamledit.Decode(entry.Text), p.limits)...)
		if kind := kube.TypeOf(root); root != nil && (kind.APIVersion == "" || kind.IsKustomizeFile()) {
			t := p.newTarget(entry.Path, path.Dir(entry.Name), root)
			t.isComponent = kind.Kind == "Component"
			p.targets, p.byFolder[t.dir] = append(p.targets, t), t
		}
	}
	for i, entry := range p.entries {
		if !layout.HasManifestExtension(entry.Name) {
			continue
		}
		locate := func(n *yamledit.Node) transform.Place { return fault.At(entry.Path, n.Position()) }
		for _, t := range p.fluxTargets(entry.Path, func(v version) []*kustomize.Flux {
			text, _ := p.text(v, i) // If it is missing, so is the folder, and the build says that.
			return fluxKustomizations(p.objectsOfGroup(kube.FluxKustomizationGroup, text), locate)
		}) {
			p.targets = append(p.targets, t)
			p.written[t.signature()] = p.written[t.signature()] || !t.isForeign
		}
	}
}

// imagePatch matches a patch that names a part of an image, reads values, or selects by a value that may hold an image.
var imagePatch = regexp.MustCompile(`(?i)image|registry|repository|annotationSelector|\bop\W+(test|copy|move)\b`)

// newTarget reads a kustomization, or the spec of a Flux Kustomization.
func (p *prover) newTarget(file, dir string, fields *yamledit.Node) *target {
	t := &target{dir: dir, file: file}
	add := func(entry *yamledit.Node) *edit {
		// A patch's own text is added, since on one line its line feeds are escapes.
		e := &edit{place: fault.At(file, entry.Position()), text: entry.String() + entry.Text() + layout.Field(entry, "patch").Text()}
		e.place.Field = entry.Path(nil)
		e.text += yamledit.Decode(p.byName[path.Join(dir, cmp.Or(layout.Field(entry, "path"), entry).Text())])
		t.edits = append(t.edits, e)
		return e
	}
	for _, field := range []string{
		"images", "imageTags", "replacements", "vars", "transformers", "generators", "configurations", "patches", "patchesStrategicMerge", "patchesJson6902",
	} {
		for _, entry := range layout.Field(fields, field).Items() {
			e := add(entry)
			e.isImages, e.needsProof = strings.HasPrefix(field, "image"), !strings.HasPrefix(field, "patches") || imagePatch.MatchString(e.text)
		}
	}
	for _, reference := range layout.References(fields) {
		switch {
		case reference.Role == layout.Resource:
			t.uses = append(t.uses, path.Join(dir, reference.Path))
		case reference.Role == layout.TextInput && reference.Path != reference.Node.Value:
			add(reference.Node) // In KEY=FILE, render sees the file's name and build the key.
		}
	}
	return t
}

// reach returns a target, and all kustomizations that it takes in.
func (p *prover) reach(t *target) []*target {
	all, seen := []*target{t}, map[*target]bool{t: true}
	for i := 0; i < len(all); i++ {
		for _, name := range all[i].uses {
			if used := p.byFolder[name]; used != nil && !seen[used] {
				seen[used], all = true, append(all, used)
			}
		}
	}
	return all
}

func editsOf(targets []*target) (edits []*edit) {
	for _, t := range targets {
		edits = append(edits, t.edits...)
	}
	return edits
}
