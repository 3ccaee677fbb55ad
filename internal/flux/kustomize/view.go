package kustomize

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

var errReported = errors.New("the fault has been reported")

// view is what one run of kustomize sees of the files, and what is learnt by serving them.
type view struct {
	*disk
	request Request
	// marks is set in the second build.
	marks *marks

	// top is the path of the kustomization that is built, and topText what stands in for it.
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
	hasOpenAPI    bool
	// copied counts the nodes that aliases add to the trees of the inputs, which a Built keeps.
	copied int
	faults fault.List
}

func (d *disk) newView(request Request, m *marks) *view {
	return &view{
		disk: d, request: request, marks: m,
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
