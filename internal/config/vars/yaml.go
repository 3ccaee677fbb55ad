package vars

import (
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

const formats = "a vars file has NAME=value lines, a flat map of NAME: value, or ConfigMap and Secret manifests"

func (r *reader) readYAML(text string, limits yamledit.Limits) {
	for root, err := range yamledit.ParseAll(text, limits) {
		if err != nil {
			r.faults.Syntax(r.Path, err)
			continue
		}
		for _, object := range kube.Objects(root) {
			switch t := kube.TypeOf(object); {
			case t.IsCore("ConfigMap") && t.Complete(), t.IsCore("Secret") && t.Complete():
				r.readManifest(object, t.IsCore("Secret"))
			case object.Get("metadata").Is(yamledit.Mapping), !object.Is(yamledit.Mapping):
				r.fail(object.Position(), "this holds no variables", formats)
			default:
				r.readMap(object)
			}
		}
	}
}

func (r *reader) readManifest(object *yamledit.Node, isSecret bool) {
	for entry := range kube.Data(object) {
		if entry.Valid {
			r.define(entry.Key.Value, transform.Variable{Value: entry.Value, Secret: isSecret}, entry.Key.Position())
		} else {
			r.fail(entry.Key.Position(), "the value is not a string, or is in a Secret's data and is not base64",
				"quote it, and in a Secret put plain text under stringData")
		}
	}
}

// readMap takes each scalar as it is typed, so 1.10 stays "1.10".
func (r *reader) readMap(mapping *yamledit.Node) {
	for key, value := range mapping.Entries() {
		if value.Kind == yamledit.Scalar {
			r.define(key.Value, transform.Variable{Value: value.Value}, key.Position())
		} else {
			r.fail(key.Position(), "the value is a list or a map, and a variable is text",
				`put it in quotes, as in ZONES: "[a, b]"; it becomes a list where it lands`)
		}
	}
}
