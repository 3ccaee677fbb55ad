package migrate

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// TransformKey is the annotation or label that, set to disabled, keeps a Kustomization on stock Flux.
const TransformKey = "flux-transform.dev/transform"

// optsOut reports whether a Kustomization asks to be left alone.
func optsOut(k *yamledit.Node) bool {
	metadata := k.Get("metadata")
	return metadata.Get("annotations", TransformKey).Text() == kube.Disabled || metadata.Get("labels", TransformKey).Text() == kube.Disabled
}

// Obstacle is why a Kustomization cannot be moved.
type Obstacle struct {
	// Why completes "it stays on stock Flux, since".
	Why, Fix string
}

// warn reports an obstacle to the Kustomization of a name.
func (o Obstacle) warn(faults *fault.List, place transform.Place, name string, secrets secret.Values) {
	faults.Warn(place, rules.Migrate, secrets.Redact(name+" stays on stock Flux with all below it, since "+o.Why), o.Fix)
}

// inSpec returns an obstacle in a Kustomization's own fields, or nil.
func inSpec(k *yamledit.Node) *Obstacle {
	spec := k.Get("spec")
	switch {
	case kube.IsEncrypted(k):
		return &Obstacle{"it is encrypted with SOPS", "move its secret values into a Secret"}
	case kube.TypeOf(k).APIVersion != kube.FluxKustomizationGroup+"/v1":
		return &Obstacle{"only version v1 can read an ExternalArtifact", "change its apiVersion"}
	case spec.Get("sourceRef", "kind").Text() == "" || spec.Get("sourceRef", "name").Text() == "":
		return &Obstacle{"it lacks the kind or the name of its source", "complete spec.sourceRef"}
	case spec.Get("patchesStrategicMerge") != nil, spec.Get("patchesJson6902") != nil:
		return &Obstacle{"a SourceTransform has no patchesStrategicMerge or patchesJson6902", "move their entries to patches"}
	default:
		return nil
	}
}

// inFiles returns an obstacle in the files that a Kustomization builds, or nil. It builds
// nothing and reads each file once, so a child that is broken or costly cannot fail its parent.
func inFiles(ctx context.Context, k *yamledit.Node, files *source.Source) *Obstacle {
	s := &survey{files: files, seen: map[string]bool{}}
	top := source.Clean(k.Get("spec", "path").Text())
	s.add(top)
	for _, component := range k.Get("spec", "components").Items() {
		s.follow(layout.Reference{Node: component, Path: component.Text(), Role: layout.Resource}, top, "spec.components")
	}
	for i := 0; i < len(s.queue) && s.found == nil && ctx.Err() == nil; i++ {
		s.visit(s.queue[i])
	}
	return s.found
}

// survey follows the references of kustomizations. It passes over what it cannot read: the build will report that.
type survey struct {
	files *source.Source
	queue []string
	seen  map[string]bool
	found *Obstacle
}

func (s *survey) add(name string) {
	if !s.seen[name] {
		s.seen[name], s.queue = true, append(s.queue, name)
	}
}

func (s *survey) text(name string) string {
	file, err := s.files.Stat(name)
	if err != nil || file.IsDir || file.Left.IsChosen() {
		return ""
	}
	data, _ := file.Read()
	return yamledit.Decode(data)
}

func (s *survey) visit(name string) {
	if file, err := s.files.Stat(name); err == nil && file.IsDir && !file.Left.IsChosen() {
		s.visitFolder(file.Name)
	} else {
		s.visitManifest(name)
	}
}

func (s *survey) visitFolder(folder string) {
	for _, base := range layout.KustomizationNames() {
		name := path.Join(folder, base)
		if roots := yamledit.Roots(s.text(name), yamledit.DefaultLimits()); len(roots) > 0 {
			for _, reference := range layout.References(roots[0]) {
				s.follow(reference, folder, fmt.Sprintf("%s:%d", name, reference.Node.Position().Line))
			}
			return
		}
	}
	names, _ := s.files.List(folder)
	for _, name := range names {
		file, _ := s.files.Stat(name)
		if file.Left == "" && (file.IsDir || layout.IsYAMLName(name)) {
			s.add(name)
		}
	}
}

func (s *survey) visitManifest(name string) {
	text := s.text(name)
	if !strings.Contains(text, "flux") && !strings.Contains(text, "kustomize-controller") { // Parsing takes far longer.
		return
	}
	for _, root := range yamledit.Roots(text, yamledit.DefaultLimits()) {
		s.found = cmp.Or(inObjects(kube.Objects(root)), s.found)
	}
}

// follow checks a reference in a folder's kustomization, and queues what it leads to. place says where it is written.
func (s *survey) follow(reference layout.Reference, folder, place string) {
	name := source.Clean(path.Join(folder, reference.Path))
	switch {
	case s.found != nil, reference.IsInline():
	case strings.Contains(reference.Path, "://"), layout.IsRemote(reference.Path) && s.text(name) == "":
		s.found = &Obstacle{place + " names a remote base", "keep a copy in the source"}
	case reference.Role == layout.Resource, reference.IsPlugin:
		s.add(name)
	case !kube.IsEncryptedText(s.text(name)):
	case reference.IsDecryptedFirst():
		s.found = &Obstacle{place + " names an encrypted file, which Flux decrypts before the build", "encrypt a whole Secret instead"}
	case reference.Role == layout.SecretInput && hashesName(reference.Node):
		s.found = &Obstacle{place + " names an encrypted file, whose decrypted content gives the Secret its name", "encrypt a whole Secret instead, or set disableNameSuffixHash"}
	}
}

// hashesName reports whether the generator that lists a file adds a hash to its object's name.
func hashesName(item *yamledit.Node) bool {
	options := []*yamledit.Node{layout.Field(item.Parent().Parent(), "options"), layout.Field(item.Root(), "generatorOptions")}
	return !slices.ContainsFunc(options, func(n *yamledit.Node) bool { return layout.Field(n, "disableNameSuffixHash").Text() == "true" })
}

const sidecarName = "flux-transform"

// fluxNames are those of the Deployments and the charts that bring Flux.
var fluxNames = []string{"kustomize-controller", "flux2", "flux2-sync", "flux-operator", "flux-instance"}

// inObjects returns an obstacle if one of some objects installs Flux or the sidecar, or else nil.
func inObjects(objects []*yamledit.Node) *Obstacle {
	for _, object := range objects {
		if installed := installs(object); installed != "" {
			return &Obstacle{Why: "it installs " + installed + " (" + kube.Name(object) + "), and a broken sidecar could then not be repaired through Git"}
		}
	}
	return nil
}

const theSidecar = "the sidecar"

// installs returns "Flux", theSidecar or "".
func installs(object *yamledit.Node) string {
	spec, name := object.Get("spec"), object.Get("metadata", "name").Text()
	var names []string
	switch kube.TypeOf(object).Kind {
	case "FluxInstance":
		return "Flux"
	case "ResourceSet":
		found := ""
		for _, resource := range spec.Get("resources").Items() {
			found = cmp.Or(found, installs(resource))
		}
		return found
	case kube.CRDKind:
		names = []string{strings.TrimSuffix(spec.Get("group").Text(), ".dev")}
	case "Deployment":
		names = []string{name}
		for _, container := range spec.Get("template", "spec", "containers").Items() {
			repository, _, _ := strings.Cut(path.Base(container.Get("image").Text()), ":")
			names = append(names, repository)
		}
	case "HelmRelease":
		names = []string{path.Base(spec.Get("chart", "spec", "chart").Text()), spec.Get("chartRef", "name").Text()}
	case "OCIRepository":
		names = []string{path.Base(spec.Get("url").Text())}
	}
	switch {
	case slices.Contains(names, sidecarName):
		return theSidecar
	case slices.ContainsFunc(names, func(name string) bool { return slices.Contains(fluxNames, name) }):
		return "Flux"
	default:
		return ""
	}
}
