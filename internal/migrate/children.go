package migrate

import (
	"cmp"
	"context"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Installation is what a controller knows beyond one SourceTransform. The zero value allows everything and knows nothing.
type Installation struct {
	// RefusesOtherNamespaces and RefusesSecrets are as the controller's flags say.
	RefusesOtherNamespaces, RefusesSecrets bool
	// Namespace, if set, is the only one that the controller watches.
	Namespace string
	// IsTaken, if set, reports whether an artifact exists that was not made for the Kustomization of that name.
	IsTaken func(artifact kube.Ref, kustomization string) bool
	// Read, if set, calls use with the files of a source, if it can get them.
	Read func(ref kube.Ref, use func(*source.Source))
}

// Parent is a recursive SourceTransform, which moves the Kustomizations in its output.
type Parent struct {
	Installation
	Spec      *yamledit.Node
	Namespace string
	// Files are those of its source.
	Files *source.Source

	// names has each name of an artifact that the output takes or may take, with the object that does.
	names map[kube.Ref]*yamledit.Node
}

// MoveChildren gives each Kustomization in a unit's output a SourceTransform. It also returns the names of those that moved, as they are written.
func (p Parent) MoveChildren(ctx context.Context, u *walk.Unit, faults *fault.List) (moves Moves, isMoved map[string]bool) {
	p.names, isMoved = map[kube.Ref]*yamledit.Node{}, map[string]bool{}
	texts, written := textsOf(yamledit.Split(string(u.Output.Data))), yamledit.Split(u.Built.Text())
	objects := make([]*yamledit.Node, len(texts))
	for i, text := range texts {
		if i < len(u.Names) && strings.Contains(u.Names[i].APIGroup(), "flux") {
			objects[i] = yamledit.FirstRoot(text)
			for _, ref := range artifactsOf(objects[i]) {
				p.names[ref] = objects[i]
			}
			if ref := artifactFor(objects[i], ""); kube.TypeOf(objects[i]).IsFluxKustomization() && p.names[ref] == nil {
				p.names[ref] = objects[i]
			}
		}
	}
	for i, k := range objects {
		// Its author may have decided otherwise, or have written a SourceTransform for it.
		if !kube.TypeOf(k).IsFluxKustomization() || optsOut(k) || kube.TypeOf(p.names[sourceOf(k)]).Kind == transformKind {
			continue
		}
		place := func() transform.Place {
			return u.Built.Locate(u.Built.Objects[i].Get("metadata", "name"), kustomize.WholeNode)
		}
		suffix, obstacle := p.plan(ctx, k)
		if obstacle != nil {
			moves.Left = append(moves.Left, u.NameOf(i))
			obstacle.warn(faults, place(), u.NameOf(i), u.Secrets)
			continue
		}
		text, err := unmirrored(ctx, u, written[i].Text, texts[i])
		if err == nil {
			move := Move{Suffix: suffix, Shared: p.Spec, Recursive: true, IsGenerated: true}
			texts[i], err = move.Rewrite(yamledit.Source{Text: text, Line: 1})
		}
		if err != nil {
			faults.Error(place(), rules.Migrate, u.Secrets.Redact("cannot move "+u.NameOf(i)+": "+err.Error()), "")
		}
		isMoved[kube.Name(u.Built.Objects[i])] = true
		moves.Moved++
	}
	if moves.Moved > 0 {
		u.Output.Data, u.Output.Objects = []byte(yamledit.Join(texts)), u.Output.Objects+moves.Moved
	}
	return moves, isMoved
}

// Moves is what became of the Kustomizations in the output of a recursive SourceTransform.
type Moves struct {
	// Moved counts those that read a SourceTransform now.
	Moved int
	// Left names those that could not be moved.
	Left []string
}

// unmirrored returns a document with its variables substituted and its images as they were built. A Kustomization's images and
// patches select by the names in its files, so its own SourceTransform mirrors them.
func unmirrored(ctx context.Context, u *walk.Unit, built, transformed string) (string, error) {
	options := u.Options
	if !options.Images.HasMirror() {
		return transformed, nil
	}
	options.Images = images.Options{}
	result := fault.Transform(ctx, kustomize.AsFiles(built), options)
	if err := result.Err(); err != nil {
		return "", err
	}
	return string(result.Files[0].Data), nil
}

// plan returns the suffix of a Kustomization's SourceTransform, or why it gets none.
func (p Parent) plan(ctx context.Context, k *yamledit.Node) (string, *Obstacle) {
	from, obstacle := sourceOf(k), cmp.Or(inSpec(k), p.refusal(k))
	if obstacle == nil && from == sourceIn(p.Spec, p.Namespace) {
		obstacle = inFiles(ctx, k, p.Files)
	} else if obstacle == nil && p.Read != nil {
		p.Read(from, func(files *source.Source) { obstacle = inFiles(ctx, k, files) })
	}
	if obstacle != nil {
		return "", obstacle
	}
	return freeSuffix(k, func(ref kube.Ref) bool {
		return p.names[ref] != nil && p.names[ref] != k || p.IsTaken != nil && p.IsTaken(ref, kube.RefTo(k).Name)
	})
}

func textsOf(documents []yamledit.Source) (texts []string) {
	for _, document := range documents {
		texts = append(texts, document.Text)
	}
	return texts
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
