package walk

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// previous is the output of the last run. It has the Flux objects of each folder, where the top one is "".
type previous map[string][]document

// document is an object of an output, with its text.
type document struct {
	root *yamledit.Node
	text string
}

// in returns the object as one of a cluster.
func (d document) in(cluster string) *Object {
	return &Object{Node: d.root, key: key{cluster, refTo(d.root)}}
}

// readPrevious takes an output folder, which may be nil or not exist yet.
func readPrevious(output fs.FS) previous {
	p := previous{}
	if output == nil {
		return p
	}
	top, _ := fs.Glob(output, "*.yaml") // Only a bad pattern is an error.
	below, _ := fs.Glob(output, "*/*/*.yaml")
	for _, name := range slices.Concat(top, below) {
		folder := strings.TrimSuffix(path.Dir(name), ".")
		data, _ := fs.ReadFile(output, name) // What cannot be read has nothing to keep.
		documents := p[folder]
		for _, source := range yamledit.Split(string(data)) {
			if !strings.Contains(source.Text, "fluxcd.") { // Parsing takes far longer.
				continue
			}
			for _, root := range yamledit.Roots(source.Text, yamledit.DefaultLimits()) {
				documents = append(documents, document{root, source.Text})
			}
		}
		p[folder] = documents
	}
	return p
}

func (p previous) has(folder string) bool {
	_, ok := p[folder]
	return ok
}

// folderFor returns the folder that a unit's Kustomization had, or "" for the starting folder, which has no object.
func (p previous) folderFor(k *Object) string {
	if k == nil {
		return ""
	}
	folder, _ := folderOf(k.Ref())
	if own := folder + "@" + k.key.cluster; p.has(own) {
		return own
	}
	return folder
}

// collect adds the folder of a Kustomization, which may be nil, and those of the Kustomizations below it.
// Each comes with the cluster that its objects are applied to.
func (p previous) collect(k *Object, into map[string]string) {
	folder, cluster := p.folderFor(k), ""
	if _, isKnown := into[folder]; isKnown {
		return
	}
	if k != nil {
		cluster = targetOf(k)
	}
	into[folder] = cluster
	for _, d := range p[folder] {
		if kube.TypeOf(d.root).IsFluxKustomization() {
			p.collect(d.in(cluster), into)
		}
	}
}

// unseen returns the folders of all that a walk has not followed, as collect does.
func (p previous) unseen(tasks []*task) map[string]string {
	kept, hasTemplate := map[string]string{}, false
	for _, t := range tasks {
		switch u := t.unit; {
		case !u.Skipped:
		case u.IsKustomization():
			p.collect(u.Object, kept)
		default:
			hasTemplate = hasTemplate || isTemplate(u.Object.Ref())
		}
	}
	for folder := range kept {
		hasTemplate = hasTemplate || slices.ContainsFunc(p[folder], func(d document) bool { return isTemplate(refTo(d.root)) })
	}
	if !hasTemplate {
		return kept
	}
	// The output does not say what a template made, so it may have made any folder that no Kustomization leads to.
	reached := map[string]string{}
	for _, t := range tasks {
		if t.unit.IsKustomization() {
			p.collect(t.unit.Object, reached)
		}
	}
	for folder := range p {
		if _, isReached := reached[folder]; !isReached && folder != "" {
			_, kept[folder], _ = strings.Cut(folder, "@")
		}
	}
	return kept
}

// isTemplate reports whether an object makes Kustomizations that no output holds.
func isTemplate(ref kube.Ref) bool {
	return kindOf(ref) == resourceSetKind || kindOf(ref) == instanceKind
}
