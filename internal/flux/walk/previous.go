package walk

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/source"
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
	return &Object{Node: d.root, key: key{cluster: cluster, Ref: refTo(d.root)}}
}

// readPrevious reads an output folder, which may be nil or not exist yet.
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
		case !u.Skipped, u.FromChart != nil:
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

// rewrittenKey is the annotation of an object that a later run may lack the means to rewrite. It has the hash of its input.
const rewrittenKey = "flux-transform.dev/rewritten-from"

// separateFolders gives a Kustomization of another cluster a folder of its own, if its
// name is taken in this walk or in the old output that stays. It also finds that output.
func (w *walk) separateFolders(tasks []*task) {
	if slices.ContainsFunc(tasks, func(t *task) bool { return t.unit.Skipped }) {
		w.previous = readPrevious(w.Previous)
		w.kept = w.previous.unseen(tasks)
	}
	count := map[string]int{}
	for _, t := range tasks {
		count[t.unit.Folder]++
	}
	for _, t := range tasks {
		u := t.unit
		if u.Folder == "" || u.Object.key.cluster == "" {
			continue
		}
		_, isKept := w.kept[u.Folder]
		if own := u.Folder + "@" + u.Object.key.cluster; count[u.Folder] > 1 || isKept && w.previous.has(own) {
			u.Folder = own
		}
	}
}

// keep lets all that is not followed keep its old output, and returns the folders whose old files stay.
func (w *walk) keep(units []*Unit) []string {
	if w.Previous == nil {
		return nil
	}
	built := map[string]*Unit{}
	for _, u := range units {
		if u.IsKustomization() && !u.Skipped {
			built[u.Folder] = u
			delete(w.kept, u.Folder)
		}
	}
	// stays has the old objects that stay, as those of their clusters.
	stays := w.keepRewrites(units)
	folders := slices.Sorted(maps.Keys(w.kept))
	for _, folder := range folders {
		for _, d := range w.previous[folder] {
			stays = append(stays, d.in(w.kept[folder]))
		}
	}
	for _, k := range stays {
		folder, _ := folderOf(k.Ref())
		isLinked := kindOf(k.Ref()) == kustomizationKind && w.Relink.names(k.refers(k.Spec("sourceRef"), gitKind)) &&
			strings.HasSuffix(source.Clean(k.Spec("path").Text()), folder)
		if u := built[folder]; isLinked && u != nil && u.Object.key != k.key {
			u.Faults.Error(u.Object.Place(), rules.Output,
				"a Kustomization of this name in another cluster is not followed, and still applies the folder "+folder, "pass what the skipped warnings ask for")
		}
	}
	return folders
}

// keepRewrites marks each object that was rewritten from a chart or from another source, and gives
// one that is not followed the text that the old output has for it. It returns the latter.
func (w *walk) keepRewrites(units []*Unit) (kept []*Object) {
	mayBeRewritten := func(u *Unit) bool {
		return u.Skipped || u.Release != nil || w.Relink != nil && u.IsKustomization() && u.readsOtherSource
	}
	sources := map[*Unit]string{}
	editInParents(units, mayBeRewritten, func(u *Unit, text string) string {
		switch {
		case !u.Skipped && (text != u.Parent.document(u.Object.Ref()) || u.decision.changes()):
			return withMark(text, u.Object)
		case !u.Skipped, u.IsKustomization() && w.Relink == nil:
			return text
		}
		old, chartSource := w.rewriteOf(u)
		if old.root != nil {
			kept, sources[u] = append(kept, old.in(u.Parent.Cluster)), chartSource
		}
		return cmp.Or(old.text, text)
	})
	for _, u := range units {
		u.Parent.add(sources[u])
	}
	return kept
}

// withMark annotates the rewritten text of an object.
func withMark(text string, input *Object) string {
	root := yamledit.FirstRoot(text)
	root.Add([]string{"metadata", "annotations", rewrittenKey}, hashOf(input))
	return documentOf(root)
}

func markOf(root *yamledit.Node) string {
	return root.Get("metadata", "annotations", rewrittenKey).Text()
}

// hashOf tells whether an object has changed between two runs.
func hashOf(o *Object) string {
	parts := []string{o.key.cluster}
	for n := range o.Node.Scalars() { // A chart may type the values, so only their text counts.
		parts = append(parts, n.Path(nil), n.Value)
	}
	return fmt.Sprintf("sha256-%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// rewriteOf returns the old rewrite of a skipped unit's object, if any, and the text of the source that was written
// for it. It adds an error if the object, its pinned source or its typed values have changed since, so that the rewrite does not fit.
func (w *walk) rewriteOf(u *Unit) (old document, chartSource string) {
	p, hash := w.previous, hashOf(u.Object)
	isNew := func(value writtenValue) bool { return value.holder != u.Object.key && w.isNew(value.holder) }
	for _, folder := range slices.Sorted(maps.Keys(p)) { // It may have moved to another parent.
		for _, d := range p[folder] {
			if markOf(d.root) != hash {
				continue
			}
			if pinned := p.sourceFor(d, u.Object, folder); !w.isOutdated(pinned, u.Object) && !slices.ContainsFunc(u.decision.written, isNew) {
				return d, pinned.text
			}
		}
	}
	for _, d := range slices.Concat(p[u.Parent.Folder], p[p.folderFor(u.Parent.Object)]) {
		if refTo(d.root) == u.Object.Ref() && markOf(d.root) != "" && markOf(d.root) != markOf(u.Object.Node) {
			u.Faults.Error(u.Object.Place(), rules.Output, "this is skipped, and it, its source or the type of a value has changed, so it would lose the rewrite that the old output has",
				"pass what its skipped warning asks for; to do without the rewrite, delete its annotation "+rewrittenKey+" in the output")
			break
		}
	}
	return document{}, ""
}

// sourceFor returns the source that a rewrite has put in place of a release's chartRef, if any.
func (p previous) sourceFor(rewritten document, release *Object, folder string) document {
	chartRef := rewritten.root.Get("spec", "chartRef")
	for _, d := range p[folder] {
		if chartRef.Get("name").Text() != release.Spec("chartRef", "name").Text() && refTo(d.root) == release.refers(chartRef, ociKind) {
			return d
		}
	}
	return document{}
}

// isNew reports whether the old output lacks the text that an object has now.
func (w *walk) isNew(k key) bool {
	u := w.find(k).applier()
	names, _ := fs.Glob(w.Previous, path.Join(u.Folder, "*.yaml")) // Only a bad pattern is an error.
	return !slices.ContainsFunc(names, func(name string) bool {
		data, _ := fs.ReadFile(w.Previous, name) // What cannot be read has nothing to keep.
		return strings.Contains(string(data), strings.TrimPrefix(u.document(k.Ref), "---\n"))
	})
}

// isOutdated reports whether the OCIRepository that a release names now differs from its pinned copy, which may be zero.
func (w *walk) isOutdated(pinned document, release *Object) bool {
	original := w.find(release.key.beside(release.refers(release.Spec("chartRef"), ociKind)))
	return pinned.root != nil && original != nil && documentOf(original.applied().Get("spec")) != documentOf(pinned.root.Get("spec"))
}
