package migrate

import (
	"cmp"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

const (
	artifactKind  = "ExternalArtifact"
	transformKind = "SourceTransform"
	// otherName ends the name of a SourceTransform if an artifact has that of its Kustomization.
	otherName = "-transformed"

	crossNamespaceFix = `add the line "- --no-cross-namespace-refs=false" to the sidecar's args, or "allowCrossNamespaceRefs: true" to the chart's values`
)

// sourceIn reads the sourceRef of a spec in a namespace. The result has no group.
func sourceIn(spec *yamledit.Node, namespace string) kube.Ref {
	ref := spec.Get("sourceRef")
	return kube.Ref{Kind: ref.Get("kind").Text(), Name: ref.Get("name").Text(), Namespace: ref.Get("namespace").Text()}.In(namespace)
}

// sourceOf returns the source of a Kustomization.
func sourceOf(k *yamledit.Node) kube.Ref { return sourceIn(k.Get("spec"), kube.RefTo(k).Namespace) }

// artifactFor names the artifact of an object's name with a suffix.
func artifactFor(object *yamledit.Node, suffix string) kube.Ref {
	ref := kube.RefTo(object)
	return kube.Ref{Kind: artifactKind, Namespace: ref.Namespace, Name: ref.Name + suffix}
}

// artifactsOf names the ExternalArtifacts that an object is or makes.
func artifactsOf(object *yamledit.Node) (refs []kube.Ref) {
	switch own := artifactFor(object, ""); kube.TypeOf(object).Kind {
	case artifactKind, transformKind:
		return []kube.Ref{own}
	case "ArtifactGenerator":
		for _, artifact := range object.Get("spec", "artifacts").Items() {
			own.Name = artifact.Get("name").Text()
			refs = append(refs, own)
		}
	}
	return refs
}

// freeSuffix chooses the name of a Kustomization's SourceTransform. With one that
// is taken, the Kustomization would apply another's artifact, and prune its own objects.
func freeSuffix(k *yamledit.Node, isTaken func(artifact kube.Ref) bool) (string, *Obstacle) {
	for _, suffix := range []string{"", otherName} {
		if ref := artifactFor(k, suffix); ref != sourceOf(k) && !isTaken(ref) {
			return suffix, nil
		}
	}
	return "", &Obstacle{"other artifacts have its name, with and without " + otherName, "rename one of them"}
}

// foreignReference returns the first namespace that a Kustomization's SourceTransform would name beside its own, or nil.
func foreignReference(k *yamledit.Node) *yamledit.Node {
	spec := k.Get("spec")
	for _, reference := range append([]*yamledit.Node{spec.Get("sourceRef")}, dependenciesOf(spec)...) {
		if namespace := reference.Get("namespace"); namespace.Text() != "" && namespace.Text() != kube.RefTo(k).Namespace {
			return namespace
		}
	}
	return nil
}

// secretsOf returns the entries of a Kustomization's substituteFrom that name a Secret.
func secretsOf(spec *yamledit.Node) (secrets []*yamledit.Node) {
	for _, item := range spec.Get("postBuild", "substituteFrom").Items() {
		if item.Get("kind").Text() == "Secret" {
			secrets = append(secrets, item)
		}
	}
	return secrets
}

// secretReference returns the first Secret that gives a Kustomization variables, or nil.
func secretReference(k *yamledit.Node) *yamledit.Node { return cmp.Or(secretsOf(k.Get("spec"))...) }

// looksMoved reports whether a Kustomization reads an artifact with a name that a move gives.
func looksMoved(k *yamledit.Node) bool {
	return sourceOf(k) == artifactFor(k, "") || sourceOf(k) == artifactFor(k, otherName)
}
