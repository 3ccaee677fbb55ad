// Package hooks holds the options of a transform that only this module can set.
package hooks

import (
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// Hooks let the front ends take part in a transform. Each may be unset.
type Hooks struct {
	// Live brings values from other objects. Without it, annotations that ask for such values are left.
	Live *live.Session
	// Substituted is called, concurrently, with each object that has its values, and may
	// add to it. It returns whether the object's images are to be left. A release's own source moves all the same.
	Substituted func(object *yamledit.Node) (leavesImages bool)
	// Values is called, concurrently, with each object that is about to be substituted, and says
	// where that holds Helm values. It adds to what the input's own HelmReleases say.
	Values func(object *yamledit.Node) ValuesTypes
	// Secrets are values that an earlier substitution may have put into the input. They are hidden as those of secret variables are.
	Secrets secret.Values
	// OmitRepeats lets Result.Images lack a place of a mirrored image if an earlier object has it in the same field.
	OmitRepeats bool
}

// ValuesTypes says where an object holds Helm values.
type ValuesTypes struct {
	// Spec is the type of spec.values. It may be nil.
	Spec *schema.Type
	// Texts has the keys of a ConfigMap's data or a Secret's stringData whose text is YAML, each with its type or nil.
	Texts map[string]*schema.Type
	// Decide, if set, is asked about each open value of the object.
	Decide func(OpenValue) Verdict
}

// OpenValue is a substituted Helm value that reads as a number, a boolean or null, and whose type no schema, tag or quotes decide.
type OpenValue struct {
	// Key is that of the text that holds it, and empty in the object's own spec.values.
	Key  string
	Path []string
	// IsPassedOn is set in a patch or a template, whose values go to other objects. Key is then the value's
	// whole path, and Release the name of those objects as it is written, or empty.
	IsPassedOn bool
	Release    string
	Text       string
	// IsTyped is false if it stays a string without a verdict, as 1.10 does.
	IsTyped bool
	// SwitchesOff is set for a false or a null that the author has written, as in ${claim:=false}.
	SwitchesOff bool
}

// Verdict is what a chart says about an open value. Where the charts of several releases differ, the highest counts.
type Verdict uint8

// The verdicts, by the chart's own default for the value or by its render.
const (
	Undecided Verdict = iota
	StringByDefault
	// StringThatSwitchesOn is for a false, 0 or null that the chart prints as a string, and else takes for unset.
	StringThatSwitchesOn
	TypedByDefault
	StringByRender
	TypedByRender
)

// IsString reports whether the value is to stay a string.
func (v Verdict) IsString() bool {
	return v == StringByDefault || v == StringThatSwitchesOn || v == StringByRender
}

// Slot is embedded in transform.Options. It exports nothing, so it adds nothing to the public API.
type Slot struct{ hooks Hooks }

func (s *Slot) get() *Hooks { return &s.hooks }

// Of returns the hooks of a *transform.Options, to be read or set.
func Of(options interface{ get() *Hooks }) *Hooks { return options.get() }
