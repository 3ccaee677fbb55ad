package cluster

import (
	"os"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/input/tree"
)

// repositoryOf returns where a Kustomization's source is at hand, or nil.
func (w *Walker) repositoryOf(k *Kustomization) *kustomize.Repository {
	from := k.source()
	for _, name := range [][]string{{from.kind, from.namespace, from.name}, {from.namespace, from.name}, {from.kind, from.name}, {from.name}} {
		if repository := w.Sources[strings.Join(name, "/")]; repository != nil {
			return repository
		}
	}
	if from == w.home {
		return w.Repository
	}
	return nil
}

// findHome decides which source is this repository; Git does not say. It goes
// by the Kustomizations of the entry folder, and returns the one that applies
// that folder itself, if there is one.
func (w *Walker) findHome(dir string, entry *kustomize.Built, found []*Kustomization) (self *Kustomization) {
	isDefined := func(from reference) bool {
		for _, object := range entry.Objects {
			if referenceTo(object) == from {
				return true
			}
		}
		return false
	}
	isSelf := func(k *Kustomization) bool { return tree.Resolve(w.Repository.Path(k.path())) == tree.Resolve(dir) }
	signs := []func(*Kustomization) bool{
		func(k *Kustomization) bool { return isSelf(k) && k.path() != "/" },
		func(k *Kustomization) bool { return k.source().name == defaultNamespace },
		func(k *Kustomization) bool {
			_, err := os.Stat(w.Repository.Path(k.path()))
			return err == nil && k.path() != "/"
		},
		func(k *Kustomization) bool { return !isDefined(k.source()) },
	}
	// A source that the user has placed elsewhere is not this repository.
	found = slices.DeleteFunc(slices.Clone(found), func(k *Kustomization) bool {
		repository := w.repositoryOf(k)
		return repository != nil && repository.Path("") != w.Repository.Path("")
	})
	for _, sign := range signs {
		if i := slices.IndexFunc(found, sign); i >= 0 {
			w.home = found[i].source()
			break
		}
	}
	if i := slices.IndexFunc(found, func(k *Kustomization) bool { return isSelf(k) && w.repositoryOf(k) != nil }); i >= 0 {
		return found[i]
	}
	return nil
}
