package walk

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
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
	r := &Relink{source: kube.Ref{Group: kube.SourceGroup, Kind: sourceKinds[kind], Name: parts[len(parts)-1]}, prefix: prefix}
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
			target := w.tasks[key{cluster: t.unit.Cluster, Ref: ref}]
			if target == nil || target.unit.Built == nil || target.unit.FromChart != nil {
				return text
			}
			object := yamledit.FirstRoot(text)
			w.Relink.point(object.Get("spec"), target.unit)
			return "---\n" + yamledit.Formatter{}.Format(object)
		})
	}
}

// leaveOverridesToFlux keeps the placeholders that a source outside Git may set, so that the relinked Kustomization goes
// on reading it. It does nothing if the user's variables stand in for that source, or if a variable has no value at all.
func (v *view) leaveOverridesToFlux(ctx context.Context) {
	user, before := v.walk.options, v.Variables
	if v.walk.Relink == nil || len(before.missing) == 0 || v.leavesWork() || user.Always && len(before.required) > 0 {
		return
	}
	result, _ := v.apply(ctx, v.Options)
	before.Explain(result, user.Always)
	var used []string
	for _, change := range result.Changes {
		used = append(used, change.Variables...)
	}
	if result.Err() != nil || slices.ContainsFunc(used, func(name string) bool { _, isGiven := user.Variables[name]; return isGiven }) {
		return
	}
	asInGit := *v.Unit
	asInGit.Result = result
	v.readVariables(v.Object.Spec("postBuild"), &asInGit)
	isOpen := func(name string) bool { _, isSettled := v.Variables.Values[name]; return !isSettled }
	dependsOnSource := slices.ContainsFunc(used, isOpen)
	if !v.Variables.Substitutes { // Flux substitutes only if the source exists, which the user's variables say it does.
		dependsOnSource = !user.Always && placeholder.Present(v.Built.Text())
	}
	if !dependsOnSource {
		v.Variables = before
		return
	}
	v.chooseOptions()
	v.Options.Undefined, v.Options.Seal = transform.UndefinedKeep, false
}

func (r *Relink) point(spec *yamledit.Node, target *Unit) {
	keepsPostBuild := target.leavesWork() || target.Variables.AsInGit != nil || spec.Get("decryption") != nil && target.Variables.Substitutes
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

// isOutput reports whether a Kustomization applies what this or another target has rendered.
func (w *Walker) isOutput(k *Object) bool {
	dir := filepath.Join(w.Root, source.Clean(k.Spec("path").Text()))
	return slices.ContainsFunc(w.Builder.Omit, func(omitted string) bool { return tree.Within(omitted, dir) })
}
