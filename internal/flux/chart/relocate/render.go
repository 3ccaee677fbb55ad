package relocate

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// render is the outcome of rendering a release once.
type render struct {
	manifests []helm.Manifest
	objects   []*object
	// keys has, for each object, what finds it in another render.
	keys  []string
	byKey map[string]*object
}

// twinMark ends the key of an object as an upgrade has it, where that differs from the install.
const twinMark = " in an upgrade"

func isTwin(key string) bool { return strings.HasSuffix(key, twinMark) }

// object is a rendered object. Renders share those that are alike.
type object struct {
	root *yamledit.Node
	ref  kube.Ref
	hook string
	// fields has the scalars and the empty collections, in the order of the text.
	fields    []*field
	byPointer map[string]*field
	sites     []*site
	// omits, if set, keeps some items of lists out of fields.
	omits func(*yamledit.Node) bool
	// repeated is a value whose key comes again in its map, or nil.
	repeated *yamledit.Node
	// isScanned and isSearched say which of the two searches for sites have been made.
	isScanned, isSearched bool
}

type field struct {
	node *yamledit.Node
	// pointer is the path as a JSON patch spells it.
	pointer string
	// text is a string's value, decoded if it is in a Secret's data, or else the JSON.
	text     string
	isString bool
	// wanted is text with its references mirrored.
	wanted string
	// endsOpen is set if Helm may or may not give text its last line feed.
	endsOpen bool
}

func (f *field) equals(other *field) bool {
	return other != nil && f.text == other.text && f.isString == other.isString
}

func (m *mover) render(variant helm.Variant) (*render, error) {
	manifests, err := m.renderer.Render(variant)
	if err != nil {
		return nil, err
	}
	return m.read(manifests)
}

func (m *mover) read(manifests []helm.Manifest) (*render, error) {
	r := &render{manifests: manifests, byKey: map[string]*object{}}
	seen := map[string]int{}
	for _, manifest := range manifests {
		objects, err := m.objectsIn(manifest)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			key := fmt.Sprint(o.ref.APIGroup(), " ", o.ref, " ", o.hook)
			mark := ""
			if manifest.IsTwin {
				mark = twinMark
			}
			seen[key+mark]++
			key += " " + strconv.Itoa(seen[key+mark]) + mark
			r.objects, r.keys, r.byKey[key] = append(r.objects, o), append(r.keys, key), o
		}
	}
	return r, nil
}

func (m *mover) objectsIn(manifest helm.Manifest) ([]*object, error) {
	if objects, found := m.parsed[manifest.Text]; found {
		return objects, nil
	}
	root, err := manifest.Parse()
	if root == nil {
		return nil, err
	}
	var objects []*object
	for _, node := range kube.Objects(root) {
		o := &object{root: node, ref: kube.RefTo(node), hook: manifest.Hook, byPointer: map[string]*field{}}
		o.addFields(node, "")
		if last := len(o.fields) - 1; last >= 0 && manifest.EndsOpen {
			o.fields[last].endsOpen = o.fields[last].node.Style == yamledit.Block && strings.HasSuffix(o.fields[last].text, "\n")
		}
		objects = append(objects, o)
	}
	m.parsed[manifest.Text] = objects
	return objects, nil
}

func (o *object) isSecret() bool { return kube.TypeOf(o.root).IsCore("Secret") }

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (o *object) addFields(n *yamledit.Node, pointer string) {
	items := n.Items()
	if o.omits != nil {
		items = slices.DeleteFunc(slices.Clone(items), o.omits)
	}
	for i, item := range items {
		o.addFields(item, pointer+"/"+strconv.Itoa(i))
	}
	last := map[string]*yamledit.Node{} // Of two keys that are alike, Helm takes the last.
	for key, value := range n.Entries() {
		last[key.Value] = value
	}
	for key, value := range n.Entries() {
		if last[key.Value] == value {
			o.addFields(value, pointer+"/"+pointerEscapes.Replace(key.Value))
		} else {
			o.repeated = value
		}
	}
	// kustomize drops or respells what is null and empty in metadata, and makes annotations strings.
	isAnnotation := strings.HasPrefix(pointer, "/metadata/annotations")
	if len(n.Content) > 0 || n.IsNull() || isAnnotation && n.Value == "" {
		return
	}
	f := &field{node: n, pointer: pointer, text: n.Value, isString: true}
	if n.Style == yamledit.Plain && !isAnnotation && (n.Kind != yamledit.Scalar || yamledit.Read(n.Value).Type != yamledit.String) {
		f.text, f.isString = string(n.JSON()), false
	}
	if strings.HasPrefix(pointer, "/data/") && o.isSecret() {
		if decoded, err := base64.StdEncoding.DecodeString(f.text); err == nil {
			f.text = string(decoded)
		}
	}
	f.wanted = f.text
	o.fields, o.byPointer[pointer] = append(o.fields, f), f
}

// field returns the field of the object with a key, or nil.
func (r *render) field(key, pointer string) *field {
	if r == nil || r.byKey[key] == nil {
		return nil
	}
	return r.byKey[key].byPointer[pointer]
}

// mentions reports whether a render has a reference, in one piece or in parts.
func (m *mover) mentions(r *render, reference string) bool {
	inOnePiece := func(o *object) bool {
		return slices.ContainsFunc(o.fields, func(f *field) bool { return strings.Contains(f.text, reference) })
	}
	inParts := func(o *object) bool {
		return slices.ContainsFunc(m.sitesOf(o), func(s *site) bool { return s.reference == reference })
	}
	return slices.ContainsFunc(r.objects, inOnePiece) || slices.ContainsFunc(r.objects, inParts)
}
