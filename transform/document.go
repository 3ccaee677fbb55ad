package transform

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

// document is the work on one document. It decides what the document is, and
// calls its helpers in turn. They all report to one recorder.
type document struct {
	*recorder
	options *Options
	layout  *layout.Layout
	file    *file
	source  yamledit.Source

	waiter      *waiter
	substituter *substituter
	mutator     mutator
	mirrorer    *mirrorer

	notesDefinitions bool
}

func (r *run) newDocument(f *file, source yamledit.Source) *document {
	options := &r.options
	log := &recorder{fileName: f.Name, limits: &options.Limits, secretValues: &r.secretValues, keepsChanges: r.checksConflicts || !options.OmitChanges}
	d := &document{
		recorder: log, options: options, layout: r.layout, file: f, source: source,
		waiter:           &waiter{recorder: log},
		notesDefinitions: r.checksConflicts && f.Handling != Force,
	}
	if f.Handling != Copy { // A file that is only copied waits for nothing.
		d.waiter.session = hooks.Of(options).Live
	}
	d.mutator = mutator{waiter: d.waiter, typist: typist{recorder: log, variables: options.Variables}, schemaOf: r.schemaOf}
	d.substituter = &substituter{
		recorder: log, expander: &expander{recorder: log, options: options, waiter: d.waiter, reported: map[string]bool{}},
		typist: d.mutator.typist, schemaOf: r.schemaOf, values: r.values, isOn: options.substitutes(), repairsTypes: options.RepairTypes,
	}
	if r.mirroring != nil {
		log.fates = fates{}
		d.mirrorer = &mirrorer{recorder: log, mirroring: r.mirroring, isCopied: f.Handling == Copy}
	}
	return d
}

// transform turns a panic into a diagnostic, so that one odd document cannot end a server.
func (r *run) transform(f *file, source yamledit.Source) (result outcome) {
	d := r.newDocument(f, source)
	defer func() {
		if cause := recover(); cause != nil {
			d.fail(d.start(), rules.Internal, fmt.Sprintf("flux-transform failed on this document (%T)", cause), "please report this, with the document")
		}
		result = d.outcome
	}()

	if f.isText {
		d.textFile()
		return
	}
	parse := func() (*yamledit.Document, error) { return yamledit.Parse(source, d.limits.document()) }
	parsed, err := parse()
	if err != nil {
		d.unreadable(err)
		return
	}
	switch root := parsed.Root; {
	case root == nil:
	case kube.IsEncrypted(root):
		d.objects++
		d.listEncrypted(root)
	case f.role == layout.Kustomization, kube.TypeOf(root).IsKustomizeFile():
		kustomizer{d, r}.kustomization(root)
		d.finish(parsed)
	case f.role == layout.Patch, kube.IsJSONPatch(root) && !f.isOptional():
		d.enter(root, kube.Type{})
		kustomizer{d, r}.patch(parsed, parse, d.useAt(root.Offset(), 0), nil)
		d.finish(parsed)
	case root.Kind == yamledit.Scalar && root.Style == yamledit.Plain && f.Handling == Force:
		d.textFile()
	default:
		d.manifests(parsed)
	}
	return
}

func (d *document) start() Place { return Place{File: d.fileName, Line: d.source.Line, Column: 1} }

func (d *document) useAt(offset, inner int) layout.Use {
	return d.layout.Use(layout.Part{File: d.fileName, Offset: offset, Inner: inner})
}

// unreadable decides whether a document that does not parse is a fault.
func (d *document) unreadable(err error) {
	switch isOptional := d.file.isOptional(); {
	case isOptional && !hasTypeField(d.source.Text):
	case !isOptional || !isTemplate(d.file.text):
		d.documentFault(err)
	case d.options.substitutes() || d.options.Images.HasMirror():
		d.warn(d.start(), rules.NotTransformed,
			"this looks like a template and is not valid YAML, so it is copied as it is", "%s for it to silence this", advice.Pass("exclude", ""))
	}
}

func (d *document) manifests(parsed *yamledit.Document) {
	for _, object := range kube.Objects(parsed.Root) {
		if kube.TypeOf(object).Complete() {
			d.objects++
		} else if d.file.isOptional() {
			continue
		}
		if kube.IsEncrypted(object) {
			d.listEncrypted(object)
			continue
		}
		use := d.useAt(object.Offset(), 0)
		use.Always |= kube.OptOutOf(object.Get("metadata"))
		mayBeSubstituted := use.Always&kube.NoSubstitution == 0

		d.enter(object, kube.TypeOf(object))
		d.unlessOptedOut(use, kube.NoSubstitution, object, func() { d.substituter.substituteObject(object) })
		d.mutator.mutate(object, mayBeSubstituted && d.options.hasSecondPass())
		isLeftOut := d.waiter.hold(object, object == parsed.Root)
		if isLeftOut {
			// The marker stays, so that the documents of a stream keep their numbers.
			d.edits = []yamledit.Edit{{Start: d.source.Offset, End: d.source.Offset + len(d.source.Text), Text: "---\n"}}
			d.objects, d.changes, d.holdsSecret = 0, nil, false
			return
		}
		leavesImages := hooks.Of(d.options).Substituted != nil && hooks.Of(d.options).Substituted(object)
		if leavesImages {
			d.mirrorer.mirrorInlineSource(use, object)
		} else {
			d.mirrorer.mirrorImages(use, object, false)
		}
		if mayBeSubstituted && d.options.Seal && needsSeal(object) {
			d.seal(object, "metadata")
		}
		if d.notesDefinitions {
			d.noteDefinitions(object)
		}
	}
	d.finish(parsed)
}

// listEncrypted lists, as left, the images that an encrypted object names in the clear.
func (d *document) listEncrypted(object *yamledit.Node) {
	if d.mirrorer == nil {
		return
	}
	use := d.useAt(object.Offset(), 0)
	use.Always |= kube.OptOutOf(object.Get("metadata"))
	d.enter(object, kube.TypeOf(object))
	d.mirrorer.scan(use, object, func(scanner *imagescan.Scanner) error {
		visit := scanner.Visit
		scanner.PullSecret, scanner.SetAside = nil, []*yamledit.Node{object.Get("sops")}
		scanner.Visit = func(site imagescan.Site) (images.Destination, bool) {
			if site.Left = cmp.Or(site.Left, imagescan.Encrypted); !strings.Contains(site.Node.Value+site.Reference, "ENC[") {
				visit(site)
			}
			return images.Destination{}, false
		}
		return scanner.Scan(object, d.objectType, true)
	})
}

// textFile transforms a generator's input, or other text that is not YAML.
func (d *document) textFile() {
	parsed, use := yamledit.ParseText(d.source, d.limits.document()), d.useAt(layout.WholeFile, 0)
	d.unlessOptedOut(use, kube.NoSubstitution, parsed.Root, func() {
		switch {
		case !d.options.substitutes():
		case d.file.role == layout.EnvInput:
			d.substituter.substituteEnvFile(parsed.Root)
		default:
			d.substituter.substituteFile(parsed.Root)
		}
	})
	d.mirrorer.mirrorText(use, parsed.Root, path.Base(d.fileName))
	d.finish(parsed)
}

// finish turns the changes to the tree into edits of the text.
func (d *document) finish(parsed *yamledit.Document) {
	d.waiter.hold(d.object, false)
	edits, err := parsed.Edits()
	if err != nil {
		d.documentFault(err)
	}
	if len(edits) > 0 && len(d.source.Text)+yamledit.Growth(edits) > d.limits.OutputBytes {
		d.outputTooLarge(d.place(parsed.Root))
	}
	d.edits = edits
}

// documentFault reports an error of yamledit, in reading or in writing.
func (r *recorder) documentFault(err error) {
	place := Place{File: r.fileName}
	if fault, ok := errors.AsType[*yamledit.Error](err); ok {
		place.Line, place.Column, err = fault.Line, fault.Column, fault.Cause
	}
	switch {
	case errors.Is(err, yamledit.ErrTooLarge):
		r.pastLimit(place, err.Error(), "documentBytes", r.limits.DocumentBytes)
	case errors.Is(err, yamledit.ErrTooManyNodes):
		r.pastLimit(place, err.Error(), "nodes", r.limits.Nodes)
	case errors.Is(err, yamledit.ErrTooDeep):
		r.pastLimit(place, err.Error(), "depth", r.limits.Depth)
	case errors.Is(err, yamledit.ErrUnsafeEdit):
		r.fail(place, rules.UnsafeEdit, err.Error(), "write the value in double quotes, on one line")
	default:
		r.fail(place, rules.Syntax, "invalid YAML: "+err.Error(),
			"check the indentation, quotes and brackets here and just above; if the file is no manifest, %s for it", advice.Pass("exclude", ""))
	}
}
