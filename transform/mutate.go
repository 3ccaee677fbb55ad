package transform

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// mutator carries out apply-time-mutation annotations.
type mutator struct {
	*waiter
	typist   typist
	schemaOf schemaLookup
}

// mutation is an entry of an apply-time-mutation annotation that has its value and its place.
type mutation struct {
	live.Mutation
	value  live.Value
	target *yamledit.Node
	steps  []string
}

func annotationOf(object *yamledit.Node) *yamledit.Node {
	return object.Get("metadata", "annotations", live.Annotation)
}

// mutate carries out an object's annotation, all of it or none, and then
// removes it: a later pass by Flux would fail on its tokens.
func (u *mutator) mutate(object *yamledit.Node, escapes bool) {
	annotation := annotationOf(object)
	if u.session == nil || annotation == nil || u.needs != nil {
		return
	}
	entries, err := live.ParseMutations(annotation.Text(), object.Get("metadata", "namespace").Text())
	if err != nil {
		u.liveFault(u.place(annotation), "cannot read the annotation: "+err.Error(), u.session.LeavesAnnotations())
		return
	}
	var mutations []mutation
	for _, entry := range entries {
		if m, ok := u.resolveMutation(object, entry); ok {
			mutations = append(mutations, m)
		}
	}
	if len(mutations) < len(entries) {
		return
	}
	at := slot{typ: u.schemaOf(u.objectType)}
	for i, m := range mutations {
		isLast := !slices.ContainsFunc(mutations[i+1:], func(later mutation) bool { return later.target == m.target })
		u.applyMutation(m, at.follow(m.steps), isLast, escapes)
	}
	annotation.Remove()
}

func (u *mutator) resolveMutation(object *yamledit.Node, entry live.Mutation) (m mutation, ok bool) {
	m, place := mutation{Mutation: entry}, u.place(annotationOf(object))
	leaves := u.session.LeavesAnnotations()
	value, lack := u.session.Resolve(entry.Source)
	m.value = value
	if lack != nil {
		// An entry without a pattern may be meant for kpt, which reads paths that we do not.
		u.lack(place, lack, leaves && (live.IsMissing(lack) || entry.Pattern == ""))
		return m, false
	}

	var err error
	m.target, m.steps, err = live.Find(object, entry.TargetPath)
	switch {
	case err != nil:
		u.liveFault(place, fmt.Sprintf("targetPath %s: %v", entry.TargetPath, err), leaves)
	case entry.Token != "" && m.target.Kind != yamledit.Scalar:
		u.liveFault(place, fmt.Sprintf("targetPath %s is a list or a map, and a token needs a string", entry.TargetPath), leaves)
	default:
		return m, true
	}
	return m, false
}

// applyMutation types the target only once its last token has been replaced.
func (u *mutator) applyMutation(m mutation, at slot, isLast, escapes bool) {
	n := m.target
	e := expansion{whole: m.Token == "" || m.Token == n.Value, usage: usage{secret: m.value.Secret || u.secrets[n]}}
	before, wasTyped := u.beforeChange(n, e), n.Style == yamledit.Plain && yamledit.Read(n.Value).Type != yamledit.String && !n.IsNull()
	if u.secrets[n] || m.Token == "" && u.objectType.IsCore("Secret") {
		before = ""
	}
	if n.Kind != yamledit.Scalar {
		n.Clear()
		wasTyped = false
	}
	e.edits = replacements(n.Value, m.Token, m.value.Text)
	if e.edits == nil {
		u.warn(u.place(n), rules.LiveValue, "the field does not hold the token "+shortened(m.Token)+", so nothing is replaced", "correct the token or targetPath")
		return
	}
	if escapes {
		escapeForSecondPass(n.Value, e.edits)
	}
	e.text = yamledit.Apply(n.Value, e.edits)

	_, isLossless := losslessScalar(e.text)
	switch {
	case isLast && (at.typ.Kind() != schema.Unknown || n.Tag() != ""):
		if _, ok := u.typist.assign(n, e, at); !ok {
			return
		}
	case m.Token == "" && isLossless && (m.value.IsJSON || m.Pattern != "" && wasTyped):
		n.SetLiteral(e.text)
	case m.Token == "" && m.value.IsJSON && u.typist.parseCollection(e.text) != nil:
		n.SetCollection(u.typist.parseCollection(e.text))
	default:
		n.Patch(e.edits)
	}
	u.record(n, rules.LiveValue, before, e)
}

// replacements puts value in the place of each token in text; without a token, of all of it.
func replacements(text, token, value string) []yamledit.Edit {
	if token == "" {
		return []yamledit.Edit{{End: len(text), Text: value}}
	}
	var edits []yamledit.Edit
	for done := 0; strings.Contains(text[done:], token); {
		start := done + strings.Index(text[done:], token)
		done = start + len(token)
		edits = append(edits, yamledit.Edit{Start: start, End: done, Text: value})
	}
	return edits
}
