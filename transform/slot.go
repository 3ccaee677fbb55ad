package transform

import "github.com/flux-transform/flux-transform/transform/schema"

// slot is what is known of the place where a value lands.
type slot struct {
	typ *schema.Type
	// isEntry is set in a list, and in a map whose keys are free.
	isEntry bool
	// inText is set for YAML inside a string, such as Helm values in a ConfigMap. Flux keeps the quotes there.
	inText  bool
	foreign foreign
}

func (at slot) field(key string) slot {
	typ := at.typ.Field(key)
	return slot{typ: typ, isEntry: typ == at.typ.Elem(), inText: at.inText, foreign: at.foreign}
}

func (at slot) item() slot {
	if at.typ.Kind() != schema.List {
		return slot{isEntry: true, inText: at.inText, foreign: at.foreign}
	}
	return slot{typ: at.typ.Elem(), isEntry: true, inText: at.inText, foreign: at.foreign}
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
