package kustomize

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

var errReported = errors.New("the fault has been reported")

// view is what one run of kustomize sees of the files, and what is learnt by serving them.
type view struct {
	*disk
	// marks is set in the second build.
	marks marks

	// top is the path of the kustomization that is built, and topText the text that kustomize gets for it.
	top, topText string
	// roles and plugins say how the kustomizations that were read refer to each path.
	roles   map[string]layout.Role
	plugins map[string]bool
	// isParsed has the paths that are named other than as a generator's input.
	isParsed map[string]bool
	// inputs are in the order in which they were first read, and served has what kustomize got for each.
	inputs []*input
	served map[*input]string
	// kustomization is the one that was read last.
	kustomization *input
	checked       map[*input]bool
	// copied counts the nodes that aliases add to the trees of the inputs, which a Built keeps.
	copied int
	faults fault.List
}

func (d *disk) newView(m marks) *view {
	return &view{
		disk: d, marks: m,
		roles: map[string]layout.Role{}, plugins: map[string]bool{}, isParsed: map[string]bool{},
		served: map[*input]string{}, checked: map[*input]bool{},
	}
}

// readFile checks a file before kustomize acts on it, and makes it fit for kustomize.
func (v *view) readFile(ctx context.Context, path string) ([]byte, error) {
	if path == v.top {
		return []byte(v.topText), nil
	}
	s, err := v.input(path, &v.faults)
	if err != nil {
		return nil, err
	}
	role := v.roles[path]
	content := s.data
	v.note(s)
	if !role.IsGeneratorInput() {
		content = []byte(yamledit.Portable(v.prepare(s)))
	} else if v.isParsed[path] || s.isKustomization {
		v.prepare(s)
	}
	if !v.faults.Failed() && s.isKustomization && !role.IsGeneratorInput() {
		content = v.supplyBases(ctx, s, filepath.Dir(path), content)
	}
	if !v.faults.Failed() && (s.isKustomization || v.plugins[path]) {
		v.checkRemote(s, filepath.Dir(path), v.plugins[path] || v.plugins[filepath.Dir(path)])
	}
	if !v.faults.Failed() && s.isKustomization && role == layout.Other {
		v.checkKustomization(s, filepath.Dir(path))
	}
	if v.faults.Failed() {
		return nil, errReported
	}
	return content, nil
}

func (v *view) note(s *input) {
	if _, known := v.served[s]; !known {
		v.inputs, v.served[s] = append(v.inputs, s), ""
	}
}

// prepare returns an input's text with the placeholders respelled that kustomize would choke on, and in the second build marked.
func (v *view) prepare(s *input) string {
	v.note(s)
	if v.served[s] != "" {
		return v.served[s]
	}
	s.isYAML = true
	text, err := s.edit(&v.copied, func(n *yamledit.Node) {
		if !strings.Contains(n.Value, "${") {
			return
		}
		n.RetagAsString()
		if mark := v.marks.edits(origin{s, n}); mark != nil || n.Style == yamledit.Plain {
			n.Patch(mark)
		}
	})
	switch {
	case errors.Is(err, errCopies):
		v.faults.PastLimit(s.place(yamledit.Position{Line: 1, Column: 1}), err.Error(), "nodes", s.limits.Nodes)
	case err != nil && (strings.Contains(s.text, "${") || isPastLimit(err)): // Other text is for kustomize to judge.
		v.unparsable(s, err)
	}
	v.served[s] = text
	return text
}

func isPastLimit(err error) bool {
	return errors.Is(err, yamledit.ErrTooLarge) || errors.Is(err, yamledit.ErrTooManyNodes) || errors.Is(err, yamledit.ErrTooDeep)
}

// checkKustomization checks the fields and paths of a kustomization first, since kustomize's errors have no position.
func (v *view) checkKustomization(s *input, folder string) {
	v.kustomization = s
	if v.checked[s] && !v.plugins[folder] {
		return
	}
	v.checked[s] = true
	known := schema.Lookup(kube.KustomizeGroup+"/v1beta1", "Kustomization")
	for _, root := range s.documents() {
		for key := range root.Entries() {
			if known.Field(key.Value) == nil {
				v.faults.Warn(s.placeOf(key), rules.Kustomize, "kustomize has no field "+key.Value+", so it is ignored or refused", "check its spelling")
			}
		}
		for _, reference := range layout.References(root) {
			if !reference.IsInline() {
				v.checkReference(reference, folder, func() transform.Place { return s.placeOf(reference.Node) })
			}
		}
	}
}

func (v *view) pathOf(reference layout.Reference, folder string) string {
	if path := v.bases[reference.Path]; path != "" {
		return path
	}
	if filepath.IsAbs(reference.Path) {
		return filepath.Clean(reference.Path)
	}
	return filepath.Join(folder, reference.Path)
}

// checkReference makes sure that a local path is there for Flux, and notes what it is for.
func (v *view) checkReference(reference layout.Reference, folder string, place func() transform.Place) {
	if v.isRemote(reference, folder) {
		return
	}
	path := v.pathOf(reference, folder)
	if _, ok := v.checkPath(path, place); !ok {
		return
	}

	// A file that is also a generator's input must reach the generator as it is.
	if !v.roles[path].IsGeneratorInput() {
		v.roles[path] = reference.Role
	}
	v.isParsed[path] = v.isParsed[path] || !reference.Role.IsGeneratorInput()
	if reference.IsPlugin || v.plugins[folder] {
		v.plugins[path], v.plugins[v.resolve(path)] = true, true
	}
	if reference.IsDecryptedFirst() && (reference.Role == layout.Patch || !v.TakesEncryptedEnv) {
		if s, err := v.input(path, &v.faults); err == nil && kube.IsEncryptedText(s.text) {
			v.faults.Error(place(), rules.Kustomize, "the file is encrypted with SOPS, and cannot pass through a build",
				"use %s, which leaves the build and the decryption to Flux", advice.Command("render", ""))
		}
	}
}

// checkPath reports whether a path can be read, and adds a fault if it is not there for Flux.
func (v *view) checkPath(path string, place func() transform.Place) (source.File, bool) {
	file, err := v.stat(path)
	submodule, isUnchecked := errors.AsType[*source.SubmoduleError](err)
	gitErr, isUnknown := errors.AsType[*tree.GitError](err)
	switch {
	case isUnknown:
		v.faults.Unreadable(v.name(filepath.Dir(path)), gitErr)
	case errors.Is(err, source.ErrOutside) && v.request.Source.Dir() == "":
		v.faults.Error(place(), rules.BuildPath, "the path leads out of the artifact", "copy what it names into the artifact")
	case errors.Is(err, source.ErrOutside):
		v.faults.Error(place(), rules.BuildPath, fmt.Sprintf("%s lies outside the root, %s", v.name(path), v.name(v.path("."))),
			"%s", advice.Pass("root", "with a folder that holds both"))
	case v.Output != "" && file.Data == nil && tree.Within(v.Output, v.resolve(path)):
		v.faults.Error(place(), rules.BuildPath, v.name(path)+" is an input, and lies in the output folder", "choose another output folder")
	case isUnchecked:
		tree.NotCheckedOut(&v.faults, place(), tree.Shorten(v.Base, submodule.Path))
	case file.Left.IsChosen() && err == nil, file.Left == source.InSubmodule && err != nil:
		v.faults.Error(place(), rules.BuildPath, fmt.Sprintf("%s %s, so Flux does not get it", v.name(path), file.Left), file.Left.Fix())
	case err != nil:
		v.faults.Error(place(), rules.BuildPath, v.name(path)+" does not exist", "correct the path")
	default:
		if file.Left != "" {
			v.faults.Warn(place(), rules.NotInArtifact, fmt.Sprintf("%s %s, so stock Flux does not get it", v.name(path), file.Left), file.Left.Fix())
		}
		return file, true
	}
	return file, false
}
