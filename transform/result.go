package transform

import (
	"errors"
	"fmt"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Result is the outcome of one run. Its lists are in the order of the input.
type Result struct {
	// Files has one entry for each input, or is nil if any diagnostic is an error.
	Files       []Output
	Changes     []Change
	Images      []Image
	Diagnostics []Diagnostic
}

// Err returns the diagnostics that are errors, joined, or nil if there is none.
func (r *Result) Err() error {
	var faults []error
	for _, diagnostic := range r.Diagnostics {
		if diagnostic.Severity == SeverityError {
			faults = append(faults, diagnostic)
		}
	}
	return errors.Join(faults...)
}

// Output is one transformed file.
type Output struct {
	Name string
	Data []byte
	// Managed is set for YAML and JSON that the transform may change, whether or not it did.
	Managed bool
	// Objects counts the Kubernetes objects that the file holds or generates.
	Objects int
	// Secret is set if Data holds a secret value.
	Secret bool
}

// Place is where something stands in the input. Lines and columns count from
// 1, columns in characters. Parts that do not apply are zero.
type Place struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Object is Kind/name or Kind/namespace/name.
	Object string `json:"object,omitempty"`
	// Field is a path such as spec.ports[0].name.
	Field string `json:"field,omitempty"`
}

// Position returns file:line:column, or as much of it as is known.
func (p Place) Position() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Change is one value that was changed.
type Change struct {
	Place
	// Rule names the rule that decided the result, such as "string-field".
	Rule string `json:"rule"`
	// Before and After are YAML on one line. Whichever would show a secret is empty.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Variables are the names that were read.
	Variables []string `json:"variables,omitempty"`
	Secret    bool     `json:"secret,omitempty"`
}

// Image is one image reference, mirrored or not.
type Image struct {
	Place
	// Reference is the name in the input, after substitution. It is empty if it is secret.
	Reference string `json:"reference,omitempty"`
	// Mirror is the new name. It is empty if the reference is left or secret.
	Mirror string `json:"mirror,omitempty"`
	// Left says why the reference was not changed.
	Left string `json:"left,omitempty"`
	// Kind is set if the reference names something other than a container image.
	Kind images.Kind `json:"-"`
	// Partial is set if Reference cannot be pulled as it stands: it is only a
	// registry or a name, or it holds a template.
	Partial bool `json:"partial,omitempty"`
	// Selector is set for the name by which an entry of kustomize's images: selects references.
	Selector bool `json:"selector,omitempty"`
	Secret   bool `json:"secret,omitempty"`
	// Kustomization and Release name what pulls it, as NAMESPACE/NAME. Only the inventory of a build has them.
	Kustomization string `json:"kustomization,omitempty"`
	Release       string `json:"release,omitempty"`
}

// Severity says whether a diagnostic fails the run.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Diagnostic is a fault in the input, or a warning about it. It never holds a secret value.
type Diagnostic struct {
	Place
	Severity Severity `json:"severity"`
	// Rule names the sort of fault, such as "undefined-variable".
	Rule    string `json:"rule"`
	Message string `json:"message"`
	// Variable is the name of the variable that the fault is about, if there is one.
	Variable string `json:"variable,omitempty"`
	// Fix says what to do about it, in the terms of the command line.
	Fix string `json:"fix,omitempty"`
	// Source is the line that Place points to, unless that could show a secret.
	Source string `json:"source,omitempty"`

	adviceSlot `json:"-"` //nolint:unused // advice.Of reaches it.
}

// adviceSlot lets Diagnostic embed the slot without exporting a field.
type adviceSlot = advice.Slot //nolint:unused // Diagnostic embeds it.

// Error returns "file:line:column: message [rule]".
func (d Diagnostic) Error() string {
	if d.File == "" {
		return fmt.Sprintf("%s [%s]", d.Message, d.Rule)
	}
	return fmt.Sprintf("%s: %s [%s]", d.Position(), d.Message, d.Rule)
}

// advised returns d with a fix. With terms, fix is a format for them.
func (d Diagnostic) advised(fix string, terms ...advice.Term) Diagnostic {
	d.Fix = advice.Set(&d, fix, terms...)
	return d
}
