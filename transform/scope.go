package transform

import (
	"fmt"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/live"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// scope is the work on one document.
type scope struct {
	*run
	file   *file
	source yamledit.Source
	yield
	// changed counts the changes, whether or not they are kept.
	changed int

	// object is the object that is being worked on, and objectType its type or its target's.
	object     *yamledit.Node
	objectType kube.Type
	// name is that of named, the last object that had a place reported.
	named *yamledit.Node
	name  string
	// secrets are the scalars that a secret value went into.
	secrets    map[*yamledit.Node]bool
	imageFates map[string]fate
	// reported holds the undefined variables that have a diagnostic.
	reported map[string]bool
	// setAside are parts of a kustomization that have rules of their own, which a walk passes over.
	setAside []*yamledit.Node
	// needs are the live values that the object lacks, and isHeld is set if it cannot do without them.
	needs             []live.Source
	isHeld, isLeftOut bool
}

func (s *scope) transform() {
	defer func() {
		s.pending.add(s.imageFates)
		if cause := recover(); cause != nil {
			s.diagnostics = append(s.diagnostics, Diagnostic{
				Place: Place{File: s.file.Name, Line: s.source.Line, Column: 1}, Severity: SeverityError, Rule: rules.Internal,
				Message: fmt.Sprintf("flux-transform failed on this document (%T)", cause), Fix: "please report this, with the document",
			})
		}
	}()

	limits := s.options.Limits.document()
	parse := func() (*yamledit.Document, error) { return yamledit.Parse(s.source, limits) }
	if s.file.isText {
		s.textFile(yamledit.ParseText(s.source, limits))
		return
	}
	document, err := parse()
	switch root := rootOf(document); {
	case err != nil:
		s.unreadable(err)
	case root == nil:
	case kube.IsEncrypted(root):
		s.objects++
	case s.file.role == layout.Kustomization, kube.TypeOf(root).IsKustomizeFile():
		s.kustomization(root)
		s.finish(document)
	case s.file.role == layout.Patch, kube.IsJSONPatch(root) && !s.file.isOptional():
		use := s.layout.Use(layout.Part{File: s.file.Name, Offset: root.Offset()})
		s.patch(document, parse, use, nil)
		s.finish(document)
	case root.Kind == yamledit.Scalar && root.Style == yamledit.Plain && s.file.Handling == Force:
		s.textFile(yamledit.ParseText(s.source, limits))
	default:
		s.manifests(root)
		s.finish(document)
	}
}

func rootOf(document *yamledit.Document) *yamledit.Node {
	if document == nil {
		return nil
	}
	return document.Root
}

func (s *scope) manifests(root *yamledit.Node) {
	for _, object := range kube.Objects(root) {
		if kube.TypeOf(object).Complete() {
			s.objects++
		} else if s.file.isOptional() {
			continue
		}
		if kube.IsEncrypted(object) {
			continue
		}
		use := s.layout.Use(layout.Part{File: s.file.Name, Offset: object.Offset()})
		use.Always |= kube.OptOutOf(object.Get("metadata"))

		s.object, s.objectType = object, kube.TypeOf(object)
		s.unlessOptedOut(use, kube.NoSubstitution, object, func() { s.substituteObject(object) })
		mayBeSubstituted := use.Always&kube.NoSubstitution == 0
		s.mutate(object, mayBeSubstituted && s.hasSecondPass())
		if s.hold(object, object == root); s.isLeftOut {
			return
		}
		if leavesImages := s.options.Substituted != nil && s.options.Substituted(object); !leavesImages {
			s.mirrorImages(use, object, false)
		}
		if mayBeSubstituted && s.options.Seal {
			s.seal(object, "metadata", holdsPlaceholder(object))
		}
		s.noteDefinitions(object)
	}
}

// unlessOptedOut does one sort of work on a part. A part that goes both into
// objects that opt out and into ones that do not cannot serve both.
func (s *scope) unlessOptedOut(use layout.Use, optOut kube.OptOut, at *yamledit.Node, work func()) {
	if use.Always&optOut != 0 {
		return
	}
	before := s.changed
	work()
	if use.Sometimes&optOut != 0 && s.changed > before {
		s.fail(s.place(at), rules.SharedFile, "this goes into one object that opts out and into one that does not",
			"use %s, which transforms each built object, or give each its own copy", advice.Command("build", ""))
	}
}

func (s *scope) finish(document *yamledit.Document) {
	if s.hold(s.object, false); s.isLeftOut {
		s.leaveOut()
		return
	}
	edits, err := document.Edits()
	if err != nil {
		s.documentFault(err)
	}
	size := len(s.source.Text)
	for _, edit := range edits {
		size += len(edit.Text) - (edit.End - edit.Start)
	}
	if len(edits) > 0 && size > s.options.Limits.OutputBytes {
		s.outputTooLarge(s.place(document.Root))
	}
	s.edits = edits
}
