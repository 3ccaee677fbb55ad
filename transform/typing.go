package transform

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// typist writes the result of an expansion into its node, with the right type.
type typist struct {
	*recorder
	// variables serve to work out what Flux would give.
	variables map[string]Variable
	// decide, if set, is the chart's say on the Helm values of the present object.
	decide func(hooks.OpenValue) hooks.Verdict
}

var kindsByTag = map[string]schema.Kind{
	"!!int": schema.Integer, "!!float": schema.Number, "!!bool": schema.Boolean, "!!seq": schema.List, "!!map": schema.Object,
}

var kindNames = map[schema.Kind]string{
	schema.Integer: "an integer", schema.Number: "a number", schema.Boolean: "true or false",
	schema.List: "a list", schema.Object: "a map",
}

// assign gives n the result of its expansion, with the type that the first
// rule to apply decides. It returns that rule, or false after reporting a fault.
func (t *typist) assign(n *yamledit.Node, e expansion, at slot) (rule string, ok bool) {
	if e.unfinished {
		// Another program will finish the text. Even a patch without edits adds the quotes that its parser needs in [a, ${B}].
		if len(e.edits) > 0 || n.Style == yamledit.Plain && !at.inText {
			n.Patch(e.edits)
		}
		return ruleText, true
	}
	isQuoted := n.Style != yamledit.Plain
	if isQuoted && at.inText {
		e.mayDiffer = true // Flux keeps these quotes too, so there is no workaround to undo and nothing to warn of.
	} else if t.decodeWorkaround(n, &e, isQuoted) {
		e.edits, e.isDecoded, isQuoted = []yamledit.Edit{{End: len(n.Value), Text: e.text}}, true, true
	}

	kind := at.typ.Kind()
	if bringsCollection := e.whole && (kind == schema.List || kind == schema.Object); at.isPassedOn && !bringsCollection && imageref.HasTemplate(e.text) {
		kind = schema.String // Its type is known only once another program has filled that in.
	}
	if rule := t.assignByChart(n, e, kind, isQuoted); rule != "" {
		return rule, true
	}
	switch tagged, isTypeTag := kindsByTag[n.Tag()]; {
	case n.IsKey():
		n.Patch(e.edits)
		return ruleKey, true
	case isTypeTag && e.text == "":
		return ruleTag, t.wrongType(n, e, tagged)
	case isTypeTag:
		return ruleTag, t.assignKind(n, e, tagged, nil)
	case n.Tag() != "":
		return ruleTag, t.assignString(n, e, kind)
	case !isQuoted && e.whole && e.text == "" && (!isString(kind) || !at.isEntry):
		n.SetLiteral("null")
		return ruleEmpty, true
	case isString(kind):
		t.warnOfNull(n, e, isQuoted)
		return ruleString, t.assignString(n, e, kind)
	case kind == schema.IntOrString:
		if read := yamledit.Read(e.text); read.Type == yamledit.Int && read.Canonical == e.text {
			n.SetLiteral(e.text)
		} else {
			n.Patch(e.edits)
		}
		return ruleIntOrString, true
	case kind == schema.List, kind == schema.Object:
		return ruleCollection, t.assignKind(n, e, kind, at.typ)
	case kind != schema.Unknown:
		return ruleTyped, t.assignKind(n, e, kind, at.typ)
	case at.inText && !isQuoted && e.whole && n.StartsLine() && t.parseCollection(e.text) != nil:
		// In text, a placeholder on a line of its own is how a block of YAML is brought in.
		if t.parseCollection(e.text).Is(yamledit.Sequence) {
			return ruleCollection, t.assignKind(n, e, schema.List, nil)
		}
		return ruleCollection, t.assignKind(n, e, schema.Object, nil)
	default:
		return t.assignUntyped(n, e, isQuoted), true
	}
}

func (t *typist) warnOfNull(n *yamledit.Node, e expansion, isQuoted bool) {
	if !isQuoted && e.text == "null" {
		t.warn(t.place(n), rules.Differs, "the field is a string and gets that text, where Flux would unset it",
			"to unset the field, make the value empty; to keep the text, quote the placeholder")
	}
}

func (t *typist) assignString(n *yamledit.Node, e expansion, kind schema.Kind) bool {
	if kind == schema.Base64 {
		if _, err := base64.StdEncoding.DecodeString(e.text); err != nil {
			fix := "encode the value as base64"
			if t.objectType.IsCore("Secret") {
				fix = "move the entry to stringData, or " + fix
			}
			t.fail(t.place(n), rules.NotBase64, "the field holds base64, and the result is not base64", fix)
			return false
		}
	}
	n.Patch(e.edits)
	return true
}

// assignKind writes a number, a boolean, a list or a map.
func (t *typist) assignKind(n *yamledit.Node, e expansion, kind schema.Kind, typ *schema.Type) bool {
	text := strings.TrimSpace(e.text)
	if canonical, ok := convertScalar(text, kind); ok {
		n.SetLiteral(canonical)
		return true
	}
	// An unquoted null is how Flux's users leave a field such as replicas unset.
	if n.Tag() == "" && (text == "" || text == "null" && n.Style == yamledit.Plain) {
		n.SetLiteral("null")
		return true
	}
	if kind == schema.List || kind == schema.Object {
		if value := t.parseCollection(e.text); value != nil && value.Is(yamledit.Sequence) == (kind == schema.List) && typeLeaves(value, typ) {
			n.SetCollection(value)
			return true
		}
	}
	return t.wrongType(n, e, kind)
}

// convertScalar reads text as Kubernetes would, if that gives a value of the kind.
func convertScalar(text string, kind schema.Kind) (canonical string, ok bool) {
	switch read := yamledit.Read(text); read.Type {
	case yamledit.Int:
		return read.Canonical, kind == schema.Integer || kind == schema.Number
	case yamledit.Float:
		return read.Canonical, kind == schema.Number
	case yamledit.Bool:
		return read.Canonical, kind == schema.Boolean
	default:
		return "", false
	}
}

func (t *typist) wrongType(n *yamledit.Node, e expansion, kind schema.Kind) bool {
	subject := "the field"
	if n.Tag() != "" {
		subject = "the tag " + n.Tag()
	}
	fix := fmt.Sprintf("set %s so that the result is %s", cmp.Or(strings.Join(e.variables, ", "), "its source"), kindNames[kind])
	if kind == schema.List || kind == schema.Object {
		fix += " in YAML or JSON, whose entries have the types that the field needs"
	}
	t.fail(t.place(n), rules.WrongType, fmt.Sprintf("%s needs %s, and gets %s", subject, kindNames[kind], shown(e.text, t.hides(e))), fix)
	return false
}

// slot is what is known of the place where a value lands.
type slot struct {
	typ *schema.Type
	// isEntry is set in a list, and in a map whose keys are free.
	isEntry bool
	// inText is set for YAML inside a string, such as Helm values in a ConfigMap. Flux keeps the quotes there.
	inText bool
	// isPassedOn is set in a patch or a template that an object holds for others.
	isPassedOn bool
	foreign    foreign
}

// with returns the slot of a value inside this one.
func (at slot) with(typ *schema.Type, isEntry bool) slot {
	at.typ, at.isEntry = typ, isEntry
	return at
}

func (at slot) field(key string) slot {
	typ := at.typ.Field(key)
	return at.with(typ, typ == at.typ.Elem())
}

func (at slot) item() slot {
	if at.typ.Kind() != schema.List {
		return at.with(nil, true)
	}
	return at.with(at.typ.Elem(), true)
}

func (at slot) follow(steps []string) slot {
	for _, step := range steps {
		if at.typ.Kind() == schema.List {
			at = at.item()
		} else {
			at = at.field(step)
		}
	}
	return at
}

// stringSlot is the slot of a string field, such as an object's kind.
func stringSlot() slot { return slot{typ: schema.Lookup("", "")}.field("kind") }

func isString(kind schema.Kind) bool { return kind == schema.String || kind == schema.Base64 }
