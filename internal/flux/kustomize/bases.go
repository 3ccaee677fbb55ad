package kustomize

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Base is a remote resource that is at hand: a file or a folder of a source. The zero value is none.
type Base struct {
	Source *source.Source
	Name   string
}

// supplyBases returns the text of a kustomization with a path in place of each URL whose files are at hand.
func (v *view) supplyBases(ctx context.Context, s *input, folder string, text []byte) []byte {
	var references []layout.Reference
	for _, root := range s.documents() {
		for _, reference := range layout.References(root) {
			if v.request.Remote != nil && reference.Role == layout.Resource && v.isRemote(reference, folder) {
				references = append(references, reference)
			}
		}
	}
	bases, errs := make([]Base, len(references)), make([]error, len(references))
	var all sync.WaitGroup
	for i, reference := range references {
		all.Go(func() { bases[i], errs[i] = v.request.Remote(ctx, reference.Path) })
	}
	all.Wait()
	for i, base := range bases {
		if errs[i] != nil {
			v.faults.Error(s.placeOf(references[i].Node), rules.RemoteBase, "cannot get it: "+errs[i].Error(), "check the URL, and what stands in for it")
		} else if base.Source != nil {
			m := mount{madeUpPath(folder, "base-"+strconv.Itoa(len(v.mounts))), base.Source}
			v.mounts, v.bases[references[i].Path] = append(v.mounts, m), filepath.Join(m.dir, filepath.FromSlash(base.Name))
		}
	}
	if len(v.bases) == 0 {
		return text
	}
	edited, err := newInput(s.name, text, s.limits).edit(new(0), func(n *yamledit.Node) {
		isResource := slices.Contains([]string{"resources", "bases", "components"}, strings.ToLower(n.Parent().Key().Text()))
		if path := v.bases[n.Value]; path != "" && isResource {
			relative, _ := filepath.Rel(folder, path) // Both are absolute, on one volume. kustomize takes no absolute folder.
			n.SetString(filepath.ToSlash(relative))
		}
	})
	if err != nil {
		v.unparsable(s, err)
	}
	return []byte(edited)
}
