// Package layout works out what each file of a tree is to kustomize.
//
// It follows the kustomization files without building them: which files are
// resources, patches or generator inputs, what each patch is applied to, and
// which opt-outs an object will have once it is built.
package layout

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Role is what a file is for. Of two roles of one file, the greater counts.
type Role uint8

// The roles of a file.
const (
	// Other is a file that is not Kubernetes', or belongs to a Helm chart.
	Other Role = iota
	// Candidate is YAML or JSON that no kustomization names, and may hold manifests.
	Candidate
	// SecretInput is read by a secretGenerator. Flux only ever sees it encoded.
	SecretInput
	// TextInput is one entry of a generated ConfigMap.
	TextInput
	// EnvInput holds the entries of a generated ConfigMap, one per line.
	EnvInput
	Patch
	Resource
	Kustomization
)

// Layout is the outcome of reading a tree. It is safe for concurrent use.
type Layout struct {
	files          map[string]string
	roles          map[string]Role
	kustomizations map[string]*kustomization
	uses           map[Part]*Use
	tooLarge       string
}

// IsKustomizationFile reports whether kustomize looks for a file of this name.
func IsKustomizationFile(name string) bool {
	return slices.Contains(KustomizationNames(), path.Base(name))
}

// HasManifestExtension reports whether name ends in .yaml, .yml or .json, in any case.
func HasManifestExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// IsYAMLName reports whether Flux takes a file of this name into the kustomization that it generates for a folder.
func IsYAMLName(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

// KustomizationNames returns the names that kustomize looks for, the usual one first.
func KustomizationNames() []string {
	return []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
}

var remoteReference = regexp.MustCompile(`(?i)^([a-z][a-z0-9+.-]*://|git::|gh:|[\w.-]+@|github\.com[:/])`)

// IsRemote reports whether kustomize would fetch a resource, unless a local file has that name.
func IsRemote(reference string) bool { return remoteReference.MatchString(reference) }

// Read returns the layout of a tree, given the text of each file by its clean, slash-separated path. A file
// that does not parse is passed over: whoever transforms it reports that.
func Read(files map[string]string, limits yamledit.Limits) *Layout {
	l := &Layout{files: files, roles: map[string]Role{}, kustomizations: map[string]*kustomization{}, uses: map[Part]*Use{}}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if inChart(files, name) {
			continue
		}
		if HasManifestExtension(name) {
			l.roles[name] = Candidate
		}
		if !IsKustomizationFile(name) {
			continue
		}
		if k := readKustomization(name, files[name], limits); k != nil {
			l.roles[name], l.kustomizations[name] = Kustomization, k
		}
	}

	b := builder{layout: l, limits: limits, objects: map[string][]member{}, building: map[*kustomization]bool{}}
	nested := map[*kustomization]bool{}
	for _, k := range l.kustomizations {
		for _, entry := range Patches(k.root) {
			k.patches = append(k.patches, b.readPatches(k, entry)...)
		}
		for _, reference := range References(k.root) {
			name := resolve(k.file, reference.Path)
			l.roles[name] = max(l.roles[name], reference.Role)
			nested[l.kustomizationIn(name)] = true
		}
	}
	for _, name := range names {
		if k := l.kustomizations[name]; k != nil && !nested[k] {
			b.record(k)
		}
	}
	return l
}

// inChart reports whether a file is a template or the values of a Helm chart.
func inChart(files map[string]string, name string) bool {
	for child, folder := name, path.Dir(name); folder != child; child, folder = folder, path.Dir(folder) {
		base := path.Base(child)
		if _, ok := files[path.Join(folder, "Chart.yaml")]; ok &&
			(base == "templates" || base == "Chart.yaml" || strings.HasPrefix(base, "values")) {
			return true
		}
	}
	return false
}

func (l *Layout) kustomizationIn(folder string) *kustomization {
	for _, name := range KustomizationNames() {
		if k := l.kustomizations[path.Join(folder, name)]; k != nil {
			return k
		}
	}
	return nil
}

// Role returns what a file is for.
func (l *Layout) Role(name string) Role { return l.roles[name] }

// Part is a piece of a file that ends up in built objects: an object, a
// generator or an inline patch by its offset, or the whole file.
type Part struct {
	File   string
	Offset int
	// Inner is the offset of a document within an inline patch.
	Inner int
}

// WholeFile is the Offset of a generator's input.
const WholeFile = -1

// Use is what the builds of a tree do with a part.
type Use struct {
	// Always holds the opt-outs of every object that the part ends up in, and Sometimes those of any.
	Always, Sometimes kube.OptOut
	// Targets are the types of object that a patch is applied to.
	Targets []kube.Type
	// Objects are those objects. The zero Part stands for any that is not in the tree.
	Objects map[Part]bool
}

// Use returns the zero Use for a part that no build takes in.
func (l *Layout) Use(part Part) Use {
	if use := l.uses[part]; use != nil {
		return *use
	}
	return Use{}
}

func (l *Layout) use(part Part) *Use {
	if l.uses[part] == nil {
		l.uses[part] = &Use{Always: kube.NoSubstitution | kube.NoMirroring}
	}
	return l.uses[part]
}

// Holds reports whether a resource that a kustomization file names is in the tree.
func (l *Layout) Holds(file, reference string) bool {
	name := resolve(file, reference)
	_, isFile := l.files[name]
	return isFile || l.kustomizationIn(name) != nil
}

// HasRemote reports whether the build of a kustomization file takes in something that is fetched.
func (l *Layout) HasRemote(name string) bool {
	k := l.kustomizations[name]
	return k != nil && k.hasRemote
}

// TooLarge returns the kustomization file at which the builds came to hold more
// copies of objects than the limit on nodes allows, or "". If there is one, Use is not reliable.
func (l *Layout) TooLarge() string { return l.tooLarge }
