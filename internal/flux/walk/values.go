package walk

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

func (w *walk) scansImages() bool { return w.options.Images.HasMirror() || w.options.ListImages }

// holdsValues reports whether a release reads a ConfigMap or a Secret, and moves the images that it names with
// a proof. Mirroring the text beforehand could change what the chart or a post-renderer makes of it.
func (v *view) holdsValues(k key, object *yamledit.Node) bool {
	if !matters(k.Ref) {
		return false
	}
	var moved []string
	for _, o := range v.typeNotes(k) {
		moved = append(moved, o.moved...)
	}
	if moved == nil {
		return false
	}
	for entry := range kube.Data(object) {
		if !slices.Contains(moved, entry.Key.Value) && strings.Contains(strings.ToLower(entry.Key.Value+entry.Value), "image") && v.walk.options.Images.HasMirror() {
			built := v.Built.Objects[slices.Index(v.Names, kube.RefTo(object))]
			v.reportLeft(v.Built.Locate(built, kustomize.WholeNode),
				"the entry "+entry.Key.Original()+" is not mirrored, since a release reads another one beside it", "keep the release's values in an object of their own")
		}
	}
	return true
}

// valuesHolder names the object of an entry of valuesFrom, which is always in the namespace of v's release.
func (v *view) valuesHolder(entry *yamledit.Node) key {
	return v.here(kube.Ref{Kind: entry.Get("kind").Text(), Namespace: v.Object.key.Namespace, Name: entry.Get("name").Text()})
}

// lookUp answers for an entry of valuesFrom, with the text as it will be in the cluster.
func (v *view) lookUp(ref chart.ValuesRef) chart.Values {
	k := v.here(kube.Ref{Kind: ref.Kind, Namespace: v.Object.key.Namespace, Name: ref.Name})
	o := v.get(k)
	if o == nil || kube.IsEncrypted(o.Node) {
		o = cmp.Or(v.outsideValues(k.Ref), o)
	}
	encrypted := chart.Values{State: chart.Unknown, Why: "is encrypted", Fix: "give each of its values an entry of valuesFrom with a targetPath"}
	switch {
	case o == nil && v.walk.Charts.Supplier != nil:
		return chart.Values{
			State: chart.Unknown, Why: "does not exist or may not be read",
			Fix: "create it; in another namespace, spec.serviceAccountName must be allowed to read it, and a Secret needs the controller's --allow-secret-variables",
		}
	case o == nil:
		return chart.Values{State: chart.Unknown, Why: "is not in the input", Fix: "add it to the input"}
	case kube.IsEncrypted(o.Node):
		return encrypted
	}
	object := o.Node
	if !v.walk.options.ListImages {
		object = cmp.Or(o.inOutput(), object)
	}
	values := chart.Values{State: chart.Missing}
	for entry := range kube.Data(object) {
		if entry.Key.Value != ref.Key {
			continue
		}
		written := cmp.Or(o.Node.Get(entry.Key.Parent().Key().Text(), ref.Key), o.Node)
		text, known := o.settle(entry.Value)
		switch {
		case kube.IsEncryptedText(entry.Value), isOpaque(entry.Value):
			values = encrypted
		case !known, !entry.Valid:
			values = chart.Values{State: chart.Unknown, Why: "holds a variable that is not in Git, or is not valid base64", Fix: "pass the variable's value"}
		case o.Ref().IsSecret() || o.holdsSecret(written):
			values = chart.Values{State: chart.FoundSecret, Text: text}
		default:
			values = chart.Values{State: chart.Found, Text: text, Locate: func(path []string) transform.Place { return placeInText(o.Place(written), text, path) }}
		}
	}
	return values
}

// placeInText returns where the value at a path stands in YAML that starts at a place.
func placeInText(start transform.Place, text string, path []string) transform.Place {
	root := cmp.Or(yamledit.Roots(text, yamledit.DefaultLimits())...)
	if root == nil {
		return start
	}
	n, _ := root.Follow(path)
	start.Line, start.Column = start.Line+n.Position().Line-1, start.Column+n.Position().Column-1
	return start
}
