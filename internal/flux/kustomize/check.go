package kustomize

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// checkKustomization looks at a kustomization before kustomize does, whose errors have no position.
func (v *view) checkKustomization(s *source, folder string) {
	v.kustomization = s
	known := schema.Lookup(kube.KustomizeGroup+"/v1beta1", "Kustomization")
	for _, root := range s.documents() {
		v.hasOpenAPI = v.hasOpenAPI || layout.Field(root, "openapi") != nil
		for key := range root.Entries() {
			if known.Field(key.Value) == nil {
				v.faults.Warn(s.placeOf(key), rules.Kustomize, "kustomize has no field "+key.Value+", so it is ignored or refused", "check its spelling")
			}
		}
		for _, reference := range layout.References(root) {
			if !isInline(reference) {
				v.checkReference(reference, folder, func() transform.Place { return s.placeOf(reference.Node) })
			}
		}
	}
}

func pathOf(reference layout.Reference, folder string) string {
	if filepath.IsAbs(reference.Path) {
		return filepath.Clean(reference.Path)
	}
	return filepath.Join(folder, reference.Path)
}

// checkReference makes sure that a local path is there for Flux, and notes what it is for.
func (v *view) checkReference(reference layout.Reference, folder string, place func() transform.Place) {
	if isRemote(reference, folder) {
		return
	}
	path := pathOf(reference, folder)
	// A path in a fetched base lies outside the root by right; the file system guards those.
	if tree.Within(v.repository.root, folder) && !v.checkPath(path, place) {
		return
	}

	// A file that is also a generator's input must reach the generator as it is.
	if !v.roles[path].IsGeneratorInput() {
		v.roles[path] = reference.Role
	}
	if reference.IsPlugin || v.plugins[folder] {
		v.plugins[path], v.plugins[v.repository.resolve(path)] = true, true
	}
	isEnvFile := reference.Node.Key().Text() == "env" || reference.Node.Parent().Key().Text() == "envs"
	if reference.Role == layout.Patch || isEnvFile {
		if s, err := v.repository.read(path, &v.faults); err == nil && kube.IsEncryptedText(s.text) {
			v.faults.Error(place(), rules.Kustomize, "the file is encrypted with SOPS, and cannot pass through a build",
				"use %s, which leaves the build and the decryption to Flux", advice.Command("render", ""))
		}
	}
}

// checkPath reports whether a path is there for Flux, and adds a fault if not.
func (v *view) checkPath(path string, place func() transform.Place) bool {
	r, name := v.repository, v.repository.Name(path)
	info, err := os.Stat(path)
	switch {
	case !r.holds(path):
		v.faults.Error(place(), rules.BuildPath, fmt.Sprintf("%s lies outside the root, %s", name, r.Name(r.root)), "%s", advice.Pass("root", "with a folder that holds both"))
	case r.options.Output != "" && tree.Within(r.options.Output, r.resolve(path)):
		v.faults.Error(place(), rules.BuildPath, name+" is an input, and lies in the output folder", "choose another output folder")
	case err != nil:
		v.faults.Error(place(), rules.BuildPath, name+" does not exist", "correct the path")
	case r.isIgnored(path, info.IsDir()):
		v.faults.Error(place(), rules.BuildPath, name+" is listed in .sourceignore, so Flux does not get it", "remove it from there or from here")
	default:
		return true
	}
	return false
}
