package transform

import (
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/transform/images"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// Options say what to do. The zero value changes nothing.
type Options struct {
	// Variables are the values of placeholders. Without any, placeholders are
	// left as they are, as in Flux, unless Always is set.
	Variables map[string]Variable `json:"-"`
	// Schemas types kinds beyond the embedded ones and the CRDs in the input. It may be nil.
	Schemas *schema.Catalog `json:"-"`
	// ListImages fills Result.Images even if no mirror is set.
	ListImages bool `json:"-"`
	// OmitChanges leaves Result.Changes empty. That saves memory where placeholders are dense.
	OmitChanges bool `json:"-"`

	// Always substitutes even when there is no variable, so that defaults apply.
	Always bool `json:"always,omitempty"`
	// Undefined says what becomes of a placeholder whose variable has no value.
	Undefined Undefined `json:"undefined,omitempty"`
	// Seal opts each object that still holds ${ or $$ out of Flux's own substitution.
	Seal bool `json:"seal,omitempty"`
	// RepairTypes quotes a literal number or boolean in a field that must be a string.
	RepairTypes bool `json:"repairTypes,omitempty"`
	// Images says where images are pulled from.
	Images images.Options `json:"images,omitzero"`
	// Limits bound the input and the output.
	Limits Limits `json:"limits,omitzero"`

	hookSlot `json:"-"` //nolint:unused // hooks.Of reaches it.
}

// hookSlot lets Options embed the slot without exporting a field.
type hookSlot = hooks.Slot //nolint:unused // Options embeds it.

// Variable is the value of a placeholder.
type Variable struct {
	Value string
	// Secret keeps the value, and all that is made from it, out of changes, images and diagnostics.
	Secret bool
}

// Undefined is a way to treat undefined variables. The zero value is UndefinedError.
type Undefined string

// The ways to treat undefined variables.
const (
	// UndefinedError reports them, as Flux 2.9 and later do.
	UndefinedError Undefined = "error"
	// UndefinedEmpty takes them as empty, as earlier versions of Flux do.
	UndefinedEmpty Undefined = "empty"
	// UndefinedKeep leaves them for a later pass by Flux, and escapes values against that pass.
	UndefinedKeep Undefined = "keep"
)

func (o *Options) substitutes() bool { return o.Always || len(o.Variables) > 0 }

// hasSecondPass reports whether Flux will substitute in the output. Sealing prevents that.
func (o *Options) hasSecondPass() bool { return o.Undefined == UndefinedKeep && !o.Seal }
