package cluster

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
)

// Relink names the source that will carry the output.
type Relink struct {
	source reference
	// prefix is the output folder's path in that source.
	prefix string
}

var sourceKinds = []string{"GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"}

// ParseRelink reads KIND/NAME or KIND/NAMESPACE/NAME.
func ParseRelink(source, prefix string) (*Relink, error) {
	parts := strings.Split(source, "/")
	kind := slices.IndexFunc(sourceKinds, func(kind string) bool { return strings.EqualFold(kind, parts[0]) })
	if kind < 0 || len(parts) < 2 || len(parts) > 3 || slices.ContainsFunc(parts[1:], func(part string) bool { return !objectName.MatchString(part) }) {
		return nil, fmt.Errorf("%q is not KIND/NAME or KIND/NAMESPACE/NAME, with one of the kinds %s", source, strings.Join(sourceKinds, ", "))
	}
	r := &Relink{source: reference{kind: sourceKinds[kind], name: parts[len(parts)-1]}, prefix: prefix}
	if len(parts) == 3 {
		r.source.namespace = parts[1]
	}
	return r, nil
}

// apply rewrites, in the output of every unit, the Kustomizations that were built. r may be nil.
func (r *Relink) apply(units []*Unit, byID map[reference]*Unit) {
	if r == nil {
		return
	}
	for _, u := range units {
		var text strings.Builder
		for _, source := range yamledit.Split(string(u.Output.Data)) {
			text.WriteString(r.document(source, byID))
		}
		u.Output.Data = []byte(text.String())
	}
}

func (r *Relink) document(source yamledit.Source, byID map[reference]*Unit) string {
	if !strings.Contains(source.Text, kube.FluxKustomizationGroup) {
		return source.Text
	}
	document, err := yamledit.Parse(source, yamledit.NoLimits())
	if err != nil || !kube.TypeOf(document.Root).IsFluxKustomization() {
		return source.Text
	}
	target, spec := byID[referenceTo(document.Root)], document.Root.Get("spec")
	if target == nil || target.Built == nil {
		return source.Text
	}

	keepsPostBuild := target.leavesWork() || spec.Get("decryption") != nil && target.Variables.Substitutes
	Repoint(spec, r.source.kind, r.source.name, "."+path.Join("/", r.prefix, target.Folder), keepsPostBuild)
	if r.source.namespace != "" {
		spec.Add([]string{"sourceRef", "namespace"}, r.source.namespace)
	}
	return "---\n" + yamledit.Formatter{}.Format(document.Root)
}

// Repoint makes a Kustomization's spec apply a folder that holds its finished build.
func Repoint(spec *yamledit.Node, kind, name, folder string, keepsPostBuild bool) {
	// A build field that stayed would be applied a second time.
	dropped := [][]string{{"sourceRef", "apiVersion"}}
	for _, field := range kustomize.Fields() {
		dropped = append(dropped, []string{field})
	}
	if !keepsPostBuild {
		dropped = append(dropped, []string{"postBuild"})
	}
	for _, keys := range dropped {
		for spec.Get(keys...) != nil { // A merge key may bring in another.
			spec.Get(keys...).Remove()
		}
	}
	spec.Add([]string{"path"}, folder)
	spec.Add([]string{"sourceRef", "kind"}, kind)
	spec.Add([]string{"sourceRef", "name"}, name)
}

// Children returns the folders of the Flux Kustomizations in a stream.
func Children(stream string) []string {
	var folders []string
	for _, root := range yamledit.Roots(stream, yamledit.DefaultLimits()) {
		k := Kustomization{}
		k.Object = root
		if folder, ok := k.folder(); ok && kube.TypeOf(root).IsFluxKustomization() {
			folders = append(folders, folder)
		}
	}
	return folders
}
