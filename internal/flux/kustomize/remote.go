package kustomize

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// kustomize fetches a URL in any path field, whatever its file system allows.
// So every file that can name a path is checked before kustomize gets it.

var (
	webAddress = regexp.MustCompile(`(?i)(^|[\s="'])https?://`)
	// pluginPathKeys are the fields that kustomize's built-in plugins load.
	pluginPathKeys = []string{"path", "paths", "files", "envs", "env", "targetfilepath"}
)

func (v *view) isRemote(reference layout.Reference, folder string) bool {
	if v.bases[reference.Path] != "" && reference.Role == layout.Resource {
		return false
	}
	if !layout.IsRemote(reference.Path) || strings.Contains(reference.Path, "://") {
		return strings.Contains(reference.Path, "://")
	}
	file, err := v.stat(v.pathOf(reference, folder))
	return err != nil || file.IsDir
}

func (v *view) refuseRemote(place transform.Place) {
	if !v.AllowRemote {
		v.faults.Error(place, rules.RemoteBase, "this could be fetched from the network", "keep a copy in the repository, or %s", advice.Pass("allow-remote-bases", ""))
	}
}

// checkRemote refuses each URL that kustomize would fetch for a kustomization file or a plugin's configuration.
func (v *view) checkRemote(s *input, folder string, isPlugin bool) {
	roots := s.documents()
	if s.parseErr != nil {
		v.unparsable(s, s.parseErr)
	}
	for _, root := range roots {
		if isPlugin {
			v.checkPlugin(root, s.placeOf)
		}
		for _, reference := range layout.References(root) {
			switch {
			case reference.IsInline():
				for _, inner := range yamledit.Roots(reference.Path, s.limits) {
					v.checkPlugin(inner, func(*yamledit.Node) transform.Place { return s.placeOf(reference.Node) })
				}
			case v.isRemote(reference, folder), reference.Node.Tag() == "!!binary":
				v.refuseRemote(s.placeOf(reference.Node))
			}
		}
	}
}

// checkPlugin refuses a URL where a built-in plugin would load it. A
// kustomization of such configurations can patch any value into such a place.
func (v *view) checkPlugin(root *yamledit.Node, place func(*yamledit.Node) transform.Place) {
	isConfiguration := kube.TypeOf(root).APIVersion == "builtin"
	for n := range root.Scalars() {
		field := strings.ToLower(cmp.Or(n.Key(), n.Parent().Key()).Text())
		if (webAddress.MatchString(n.Value) || n.Tag() == "!!binary") && (!isConfiguration || slices.Contains(pluginPathKeys, field)) {
			v.refuseRemote(place(n))
		}
	}
}

// Base is the local copy of a remote resource: a file or a folder of a source. The zero value is none.
type Base struct {
	Source *source.Source
	Name   string
}

// supplyBases returns the text of a kustomization with a path in place of each URL that has a local copy.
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
			v.faults.Error(s.placeOf(references[i].Node), rules.RemoteBase, "cannot get this remote resource: "+errs[i].Error(), "check the URL, and any local folder that is given for it")
		} else if base.Source != nil {
			m := mount{madeUpPath(folder, "base-"+strconv.Itoa(len(v.mounts))), base.Source}
			v.mounts, v.bases[references[i].Path] = append(v.mounts, m), filepath.Join(m.dir, filepath.FromSlash(base.Name))
		}
	}
	if len(v.bases) == 0 {
		return text
	}
	edited, err := v.newInput(s.name, text).edit(new(0), func(n *yamledit.Node) {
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
