package kustomize

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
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

func isInline(reference layout.Reference) bool {
	return reference.IsPlugin && strings.ContainsAny(reference.Path, "\n{")
}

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

// checkRemote takes a kustomization file, or one that goes into the configuration of plugins.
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
			case isInline(reference):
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
