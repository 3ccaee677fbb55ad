package migrate

import (
	"cmp"
	"context"

	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Installation is what a controller knows beyond one SourceTransform. The zero value allows everything and knows nothing.
type Installation struct {
	// RefusesOtherNamespaces and RefusesSecrets are as the controller's flags say.
	RefusesOtherNamespaces, RefusesSecrets bool
	// Namespace, if set, is the only one that the controller watches.
	Namespace string
	// IsTaken, if set, reports whether an artifact of a name exists that was not made for the Kustomization of another.
	IsTaken func(namespace, name, kustomization string) bool
	// Read, if set, calls use with the files of a source, unless those are not at hand.
	Read func(ref kube.Ref, use func(*source.Source))
}

// Parent is a recursive SourceTransform, which moves the Kustomizations in its output.
type Parent struct {
	Installation
	// Spec is its spec, and Source and Files are what it reads.
	Spec   *yamledit.Node
	Source kube.Ref
	Files  *source.Source

	// names has each name of an artifact that the output takes or may take, with the object that does.
	names map[kube.Ref]*yamledit.Node
}

// Note takes each object of the output, before any is planned.
func (p *Parent) Note(object *yamledit.Node) {
	if p.names == nil {
		p.names = map[kube.Ref]*yamledit.Node{}
	}
	for _, ref := range ArtifactsOf(object) {
		p.names[ref] = object
	}
	if ref := artifactFor(object, ""); kube.TypeOf(object).IsFluxKustomization() && p.names[ref] == nil {
		p.names[ref] = object
	}
}

// Plan returns how to move a Kustomization, or why not. Both are nil if its author has decided otherwise.
func (p *Parent) Plan(ctx context.Context, k *yamledit.Node) (*Move, *Obstacle) {
	from := SourceOf(k)
	if OptsOut(k) {
		return nil, nil
	}
	if publisher := p.names[from]; kube.TypeOf(publisher).Kind == transformKind {
		return nil, nil
	}
	obstacle := cmp.Or(InSpec(k), p.refusal(k))
	if obstacle == nil && from == p.Source {
		obstacle = InFiles(ctx, k, p.Files)
	} else if obstacle == nil && p.Read != nil {
		p.Read(from, func(files *source.Source) { obstacle = InFiles(ctx, k, files) })
	}
	if obstacle != nil {
		return nil, obstacle
	}
	name := k.Get("metadata", "name").Text()
	suffix, obstacle := FreeSuffix(k, func(ref kube.Ref) bool {
		return p.names[ref] != nil && p.names[ref] != k || p.IsTaken != nil && p.IsTaken(ref.Namespace, ref.Name, name)
	})
	if obstacle != nil {
		return nil, obstacle
	}
	return &Move{Suffix: suffix, Shared: p.Spec, Recursive: true, IsGenerated: true}, nil
}

// refusal finds what the controller would refuse in a Kustomization's SourceTransform, which would then never publish.
func (i Installation) refusal(k *yamledit.Node) *Obstacle {
	switch {
	case i.Namespace != "" && k.Get("metadata", "namespace").Text() != i.Namespace:
		return &Obstacle{"the controller does not watch its namespace", "run the controller with --watch-all-namespaces"}
	case i.RefusesOtherNamespaces && foreignReference(k) != nil:
		return &Obstacle{"it names a source or a dependency in another namespace", crossNamespaceFix}
	case i.RefusesSecrets && secretReference(k) != nil:
		return &Obstacle{"it takes variables from a Secret", "run the controller with --allow-secret-variables"}
	default:
		return nil
	}
}
