package transform

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// file is an input, with what a run has learnt of it. Its content is in Text, and not in Data.
type file struct {
	File
	// text is Text, converted to UTF-8 if it was UTF-16.
	text   string
	role   layout.Role
	isText bool
	parts  []*part
}

var (
	typeField = regexp.MustCompile(`(?m)(^|[{,\r])[\s\x{feff}-]*["']?(apiVersion|kind)["']?\s*:`)
	// goTemplate is a template action outside quotes, where YAML cannot have one.
	goTemplate = regexp.MustCompile(`(?m)^\s*\{[{%]|\{\{-|[:-] +\{\{`)
)

// classify sets isText, and reports whether the file is to be read.
func (f *file) classify(limits Limits) bool {
	switch {
	case f.role == layout.TextInput, f.role == layout.EnvInput:
		// kustomize keeps anything but UTF-8 as binary data, which Flux cannot substitute in.
		f.isText = true
		return utf8.ValidString(f.Text) && !strings.Contains(f.Text, "\x00") && !kube.IsEncryptedText(f.text)
	case f.role >= layout.Patch:
		return true
	case f.Handling == Force:
		f.isText = f.isOtherText(limits)
		return true
	default:
		return f.role == layout.Candidate && mentionsType(withoutNULs(f.text))
	}
}

func mentionsType(text string) bool {
	return strings.Contains(text, "apiVersion") || strings.Contains(text, "kind")
}

// withoutNULs makes the ASCII in undecoded UTF-16 or UTF-32 searchable, so that such a manifest is refused and not copied.
func withoutNULs(text string) string {
	if !strings.Contains(text, "\x00") {
		return text
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}

// hasTypeField reports whether text that need not parse seems to be a manifest.
func hasTypeField(text string) bool {
	text = withoutNULs(text)
	return mentionsType(text) && typeField.MatchString(text)
}

func isTemplate(text string) bool {
	return (strings.Contains(text, "{{") || strings.Contains(text, "{%")) && goTemplate.MatchString(text)
}

var otherExtension = regexp.MustCompile(`[^/]\.[A-Za-z]\w*$`)

// isOtherText reports whether a forced file is a script, a configuration file or the like.
func (f *file) isOtherText(limits Limits) bool {
	if layout.HasManifestExtension(f.Name) || !otherExtension.MatchString(f.Name) || !utf8.ValidString(f.text) || hasTypeField(f.text) {
		return false
	}
	return slices.ContainsFunc(yamledit.Split(f.text), func(source yamledit.Source) bool {
		document, err := yamledit.Parse(source, limits.document())
		return err != nil || document.Root.Is(yamledit.Scalar)
	})
}

// isOptional reports whether the file may be something other than a manifest. Only the Kubernetes objects in it are changed.
func (f *file) isOptional() bool { return f.Handling != Force && f.role == layout.Candidate }

func (f *file) output() Output {
	output := Output{Name: f.Name}
	edits := make([][]yamledit.Edit, len(f.parts))
	for i, p := range f.parts {
		edits[i] = p.edits
		output.Objects += p.objects
		output.Secret = output.Secret || p.holdsSecret
	}
	switch {
	case f.Handling == Copy:
	case f.Handling == Force:
		output.Managed = true
	case f.isText:
		output.Managed = layout.HasManifestExtension(f.Name) && f.parts != nil
	default:
		output.Managed = output.Objects > 0 || f.role >= layout.Patch
	}
	isEdited := f.Handling != Copy && slices.ContainsFunc(f.parts, func(p *part) bool { return len(p.edits) > 0 })
	if isEdited || output.Managed {
		output.Data = yamledit.ApplyBytes(f.text, edits...)
	} else {
		output.Data = []byte(f.Text)
	}
	return output
}
