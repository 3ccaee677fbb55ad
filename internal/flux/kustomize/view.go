package kustomize

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/output/fault"
)

var errReported = errors.New("the fault has been reported")

// view is the file system of one run of kustomize, which gets the content of
// every file through ReadFile.
type view struct {
	filesys.FileSystem
	repository *Repository
	// marks is set in the second build.
	marks *marks

	// top is the path of the kustomization that is built, and topText what stands in for it.
	top, topText string
	// roles and plugins say how the kustomizations that were read refer to each path.
	roles   map[string]layout.Role
	plugins map[string]bool
	// sources are in the order in which they were read.
	sources []*source
	// kustomization is the one that was read last.
	kustomization *source
	hasOpenAPI    bool
	// aliased is what the aliases in all that was read stand for.
	aliased yamledit.Size
	faults  fault.List
}

func (r *Repository) newView(m *marks) *view {
	return &view{FileSystem: r.disk, repository: r, marks: m, roles: map[string]layout.Role{}, plugins: map[string]bool{}}
}

// ReadFile checks a file before kustomize acts on it, and makes it fit for kustomize.
func (v *view) ReadFile(path string) ([]byte, error) {
	if path = filepath.Clean(path); path == v.top {
		return []byte(v.topText), nil
	}
	s, err := v.repository.read(path, &v.faults)
	if err != nil {
		return nil, err
	}
	var content []byte
	role := v.roles[path]
	if role.IsGeneratorInput() {
		v.note(s)
		content = slices.Clone(s.data)
	} else {
		content = []byte(yamledit.Portable(v.prepare(s)))
	}
	if layout.IsKustomizationFile(path) || v.plugins[path] {
		v.checkRemote(s, filepath.Dir(path), v.plugins[path] || v.plugins[filepath.Dir(path)])
	}
	if layout.IsKustomizationFile(path) && role == layout.Other {
		v.checkKustomization(s, filepath.Dir(path))
	}
	if v.faults.Failed() {
		return nil, errReported
	}
	return content, nil
}

func (v *view) note(s *source) {
	if !slices.Contains(v.sources, s) {
		v.sources = append(v.sources, s)
	}
}

// prepare returns a source's text for kustomize. That holds all documents at
// once, with their aliases expanded, so the limits of one hold for the aliases of all.
func (v *view) prepare(s *source) string {
	v.note(s)
	text := v.respell(s)
	v.aliased = v.aliased.Plus(s.aliased)
	if name, limit := limitPassed(v.aliased, s.limits); name != "" && !v.faults.Failed() {
		message, fix, term := rules.PastLimit(errAliases.Error(), name, limit)
		v.faults.Error(s.place(yamledit.Position{Line: 1, Column: 1}), rules.Limit, message, fix, term)
	}
	return text
}

// respell changes the placeholders that kustomize would choke on, and marks them in the second build.
func (v *view) respell(s *source) string {
	if v.marks == nil && s.prepared != nil {
		return *s.prepared
	}
	if !strings.Contains(s.text, "${") && !mayPassLimits(s.text, s.limits) {
		return s.text
	}
	text, err := s.edit(func(n *yamledit.Node) {
		if !strings.Contains(n.Value, "${") {
			return
		}
		n.RetagAsString()
		if mark := v.marks.edits(origin{s, n}); mark != nil || n.Style == yamledit.Plain {
			n.Patch(mark)
		}
	})
	switch {
	case errors.Is(err, errAliases): // prepare reports it.
	case err != nil:
		v.unparsable(s, err)
	case v.marks == nil:
		s.prepared = &text
	}
	return text
}

// mayPassLimits does not parse: without aliases, a node takes a byte.
func mayPassLimits(text string, limits yamledit.Limits) bool {
	return len(text) > min(limits.Bytes, limits.Nodes) || strings.Contains(text, "&") && strings.Contains(text, "*")
}
