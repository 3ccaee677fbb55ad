package build

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/tree"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

const (
	ruleBuild  = "kustomize"
	rulePath   = "build-path"
	ruleRemote = "remote-base"

	remoteFix = "keep a copy in the repository, or pass --allow-remote-bases"
)

// checkKustomization looks at each path in a kustomization before kustomize
// does. kustomize would fetch a URL in any of them, whatever its file system allows.
func (v *view) checkKustomization(s *source, folder string) {
	v.kustomization = s
	for _, root := range yamledit.Roots(s.text, s.limits) {
		v.hasOpenAPI = v.hasOpenAPI || root.Get("openapi") != nil
		if v.plugins[folder] {
			v.checkPlugin(s, s.text, yamledit.Position{Line: 1, Column: 1})
		}
		for _, reference := range layout.References(root) {
			place := s.place(reference.Node.Position())
			place.Field = reference.Node.Path(nil)
			if reference.IsPlugin && strings.ContainsAny(reference.Path, "\n{") {
				v.checkPlugin(s, reference.Path, reference.Node.Position())
			} else {
				v.checkReference(reference, folder, place)
			}
		}
	}
}

func (v *view) checkReference(reference layout.Reference, folder string, place transform.Place) {
	path := reference.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	info, err := os.Stat(path)
	if isURL := strings.Contains(reference.Path, "://"); isURL || layout.IsRemote(reference.Path) && (err != nil || info.IsDir()) {
		if !v.repository.options.AllowRemote {
			v.faults.Error(place, ruleRemote, "this would be fetched from the network", remoteFix)
		}
		return
	}
	// A path in a fetched base lies outside the root by right; the file system guards those.
	if tree.Within(v.repository.root, folder) && !v.checkPath(path, place) {
		return
	}

	// A file that is also a generator's input must reach the generator as it is.
	if !v.roles[path].IsGeneratorInput() {
		v.roles[path] = reference.Role
	}
	if reference.IsPlugin || v.plugins[folder] {
		v.plugins[path], v.plugins[tree.Resolve(path)] = true, true
	}
	isEnvFile := reference.Node.Key().Text() == "env" || reference.Node.Parent().Key().Text() == "envs"
	if reference.Role == layout.Patch || isEnvFile {
		if s, err := v.repository.read(path, &v.faults); err == nil && kube.IsEncryptedText(s.text) {
			v.faults.Error(place, ruleBuild, "the file is encrypted with SOPS, and cannot pass through a build",
				"use `flux-transform render`, which leaves the build and the decryption to Flux")
		}
	}
}

// checkPath reports whether a path is there for Flux, and adds a fault if not.
func (v *view) checkPath(path string, place transform.Place) bool {
	r, name := v.repository, DisplayName(path)
	info, err := os.Stat(path)
	switch {
	case !tree.Within(r.root, tree.Resolve(path)):
		v.faults.Error(place, rulePath, fmt.Sprintf("%s lies outside the root, %s", name, DisplayName(r.root)), "pass --root with a folder that holds both")
	case err != nil:
		v.faults.Error(place, rulePath, name+" does not exist", "correct the path")
	case r.isIgnored(path, info.IsDir()):
		v.faults.Error(place, rulePath, name+" is listed in .sourceignore, so Flux does not get it", "remove it from there or from here")
	default:
		return true
	}
	return false
}

var (
	webAddress = regexp.MustCompile(`(?i)(^|[\s="'])https?://`)
	// pluginPathKeys are the fields that kustomize's built-in plugins load.
	pluginPathKeys = []string{"path", "paths", "files", "envs", "env", "targetFilePath"}
)

// checkPlugin refuses a URL where a built-in plugin would load it. A
// kustomization of such configurations can patch any value into such a place.
func (v *view) checkPlugin(s *source, text string, at yamledit.Position) {
	if v.repository.options.AllowRemote {
		return
	}
	for _, root := range yamledit.Roots(text, s.limits) {
		isConfiguration := kube.TypeOf(root).APIVersion == "builtin"
		for n := range root.Scalars() {
			field := cmp.Or(n.Key(), n.Parent().Key()).Text()
			if !webAddress.MatchString(n.Value) || isConfiguration && !slices.Contains(pluginPathKeys, field) {
				continue
			}
			if text == s.text {
				at = n.Position()
			}
			v.faults.Error(s.place(at), ruleRemote, "a plugin would fetch this from the network", remoteFix)
		}
	}
}
