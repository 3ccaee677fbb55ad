package cluster

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/input/tree"
)

// Relink names the source that will carry the output.
type Relink struct {
	source kube.Ref
	// prefix is the output folder's path in that source.
	prefix string
}

var sourceKinds = []string{"GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"}

// ParseRelink reads KIND/NAME or KIND/NAMESPACE/NAME.
func ParseRelink(name, prefix string) (*Relink, error) {
	parts := strings.Split(name, "/")
	kind := slices.IndexFunc(sourceKinds, func(kind string) bool { return strings.EqualFold(kind, parts[0]) })
	if kind < 0 || len(parts) < 2 || len(parts) > 3 || slices.ContainsFunc(parts[1:], func(part string) bool { return !objectName.MatchString(part) }) {
		return nil, fmt.Errorf("%q is not KIND/NAME or KIND/NAMESPACE/NAME, with one of the kinds %s", name, strings.Join(sourceKinds, ", "))
	}
	r := &Relink{source: kube.Ref{Group: sourceGroup, Kind: sourceKinds[kind], Name: parts[len(parts)-1]}, prefix: prefix}
	if len(parts) == 3 {
		r.source.Namespace = parts[1]
	}
	return r, nil
}

// names reports whether a source may be the one that carries the output. r may be nil.
func (r *Relink) names(ref kube.Ref) bool { return r != nil && r.source.MayBe(ref) }

// relink rewrites, in the output of every unit, the Kustomizations that were built.
func (w *walk) relink(tasks []*task) {
	if w.Relink == nil {
		return
	}
	for _, t := range tasks {
		t.unit.edit(func(ref kube.Ref, text string) string {
			target := w.tasks[key{t.unit.Cluster, ref}]
			if target == nil || target.unit.Built == nil {
				return text
			}
			object := yamledit.Roots(text, yamledit.NoLimits())[0]
			w.Relink.point(object.Get("spec"), target.unit)
			return "---\n" + yamledit.Formatter{}.Format(object)
		})
	}
}

func (r *Relink) point(spec *yamledit.Node, target *Unit) {
	keepsPostBuild := target.leavesWork() || spec.Get("decryption") != nil && target.Variables.Substitutes
	Repoint(spec, r.source.Kind, r.source.Name, "."+path.Join("/", r.prefix, target.Folder), keepsPostBuild)
	if r.source.Namespace != "" {
		spec.Add([]string{"sourceRef", "namespace"}, r.source.Namespace)
	}
}

// Repoint makes a Kustomization's spec apply a folder that holds its finished build.
func Repoint(spec *yamledit.Node, kind, name, folder string, keepsPostBuild bool) {
	for _, field := range kustomize.Fields() { // One that stayed would be applied a second time.
		RemoveField(spec, field)
	}
	if !keepsPostBuild {
		RemoveField(spec, "postBuild")
	}
	RemoveField(spec, "sourceRef", "apiVersion")
	spec.Add([]string{"path"}, folder)
	spec.Add([]string{"sourceRef", "kind"}, kind)
	spec.Add([]string{"sourceRef", "name"}, name)
}

// RemoveField removes a field from a spec, also where a merge key brings it in.
func RemoveField(spec *yamledit.Node, keys ...string) {
	for spec.Get(keys...) != nil {
		spec.Get(keys...).Remove()
	}
}

// Children returns the folders of the Flux Kustomizations in a stream.
func Children(stream string) []string {
	var folders []string
	for _, root := range yamledit.Roots(stream, yamledit.DefaultLimits()) {
		if folder, ok := folderOf(refTo(root)); ok && kube.TypeOf(root).IsFluxKustomization() {
			folders = append(folders, folder)
		}
	}
	return folders
}

// isOutput reports whether a Kustomization applies what this or another target has rendered.
func (w *Walker) isOutput(k *Object) bool {
	dir := filepath.Join(w.Root, source.Clean(k.Spec("path").Text()))
	return slices.ContainsFunc(w.Builder.Omit, func(omitted string) bool { return tree.Within(omitted, dir) })
}
