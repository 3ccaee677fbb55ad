package transform

import (
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// recorder gathers the changes and diagnostics of one document, and knows where they stand.
type recorder struct {
	outcome
	fileName     string
	limits       *Limits
	keepsChanges bool
	secretValues *secret.Values
	// changed counts the changes, whether or not they are kept.
	changed int
	// object is the object that is being worked on. objectType is its type, or for a patch its target's.
	object     *yamledit.Node
	objectType kube.Type
	// objectName is found on first use.
	objectName string
	// secrets are the scalars that a secret value went into.
	secrets map[*yamledit.Node]bool
}

func (r *recorder) enter(object *yamledit.Node, t kube.Type) {
	r.object, r.objectType, r.objectName = object, t, ""
}

func (r *recorder) place(n *yamledit.Node) Place { return r.placeAt(n, n.Position()) }

func (r *recorder) placeAt(n *yamledit.Node, position yamledit.Position) Place {
	if r.objectName == "" {
		r.objectName = kube.Name(r.object)
	}
	return Place{File: r.fileName, Line: position.Line, Column: position.Column, Object: r.objectName, Field: n.Path(r.object)}
}

// placeIn returns the place of a byte of a scalar's value.
func (r *recorder) placeIn(n *yamledit.Node, offset int) Place {
	return r.placeAt(n, n.PositionAt(offset))
}

func (r *recorder) pastLimit(place Place, what, name string, limit int) {
	r.diagnostics = append(r.diagnostics, limitFault(place, what, name, limit))
}

func (r *recorder) outputTooLarge(place Place) {
	r.pastLimit(place, "the document grows too large", "outputBytes", r.limits.OutputBytes)
}

func (r *recorder) fail(place Place, rule, message, fix string, terms ...advice.Term) {
	r.diagnostics = append(r.diagnostics, Diagnostic{Place: place, Severity: SeverityError, Rule: rule, Message: message}.advised(fix, terms...))
}

func (r *recorder) warn(place Place, rule, message, fix string, terms ...advice.Term) {
	r.diagnostics = append(r.diagnostics, Diagnostic{Place: place, Severity: SeverityWarning, Rule: rule, Message: message}.advised(fix, terms...))
}

// beforeChange returns the Before of a change to n. It is empty if that is not needed or may be secret.
func (r *recorder) beforeChange(n *yamledit.Node, e expansion) string {
	// The text around a placeholder in a Secret is secret too.
	if !r.keepsChanges || e.pieces != nil || r.objectType.IsCore("Secret") && !e.whole || r.secretValues.In(n.Value) {
		return ""
	}
	return n.String()
}

// hides reports whether a message must not show the result of e.
func (r *recorder) hides(e expansion) bool {
	return e.secret || r.objectType.IsCore("Secret") && !e.whole
}

// record notes that n has been given the result of e.
func (r *recorder) record(n *yamledit.Node, rule, before string, e expansion) {
	if e.secret {
		if r.secrets == nil {
			r.secrets = map[*yamledit.Node]bool{}
		}
		r.secrets[n], r.holdsSecret = true, true
	}
	switch {
	case e.pieces != nil:
		r.note(e.pieces...)
	case len(e.edits) == 0:
	case r.keepsChanges:
		e.secret = e.secret || before == ""
		r.note(newChange(r.place(n), rule, before, n.String(), e.usage))
	default:
		r.changed++
	}
}

func (r *recorder) note(changes ...Change) {
	r.changed += len(changes)
	if r.keepsChanges {
		r.changes = append(r.changes, changes...)
	}
}

// about names the variable of the last diagnostic.
func (r *recorder) about(variable string) { r.diagnostics[len(r.diagnostics)-1].Variable = variable }

func newChange(place Place, rule, before, after string, used usage) Change {
	if used.secret {
		after = ""
	}
	return Change{Place: place, Rule: rule, Before: before, After: after, Variables: used.variables, Secret: used.secret}
}

// unlessOptedOut runs work, unless every object that the text at n ends up in has the opt-out.
// If only some of them have it, one text cannot serve them all, and a change is a fault.
func (r *recorder) unlessOptedOut(use layout.Use, optOut kube.OptOut, n *yamledit.Node, work func()) {
	if use.Always&optOut != 0 {
		return
	}
	before := r.changed
	work()
	if use.Sometimes&optOut != 0 && r.changed > before {
		r.fail(r.place(n), rules.SharedFile, "this goes into one object that opts out and into one that does not",
			"use %s, which transforms each built object, or give each its own copy", advice.Command("build", ""))
	}
}

// seal keeps a later pass by Flux from substituting in an object again. field
// is where the annotations are: an object's metadata, or a generator's options.
func (r *recorder) seal(n *yamledit.Node, field string) {
	if field == "metadata" && n.Get("kind") == nil {
		return
	}
	place := r.place(n)
	if !n.Add([]string{field, "annotations", kube.SubstituteKey}, kube.Disabled) {
		r.fail(place, rules.Seal, "the object cannot be sealed, since "+field+".annotations is not a map", "make it a map")
		return
	}
	r.note(Change{Place: place, Rule: rules.Seal, After: kube.SubstituteKey + ": " + kube.Disabled})
}
