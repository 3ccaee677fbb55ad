package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// typesKey names what releases say of the values in an object: a release itself, a ConfigMap or a Secret.
func typesKey(k key) key {
	k.Kind += " has types"
	return k
}

// valuesTypes returns the option that types Helm's values in v's build, by what releases have said so far.
func (v *view) valuesTypes(options transform.Options) func(*yamledit.Node) transform.ValuesTypes {
	byName := map[kube.Ref]transform.ValuesTypes{}
	for _, object := range v.Built.Objects {
		ref := refTo(object)
		if !matters(ref) || !options.RepairTypes && (!options.Always || !holdsPlaceholder(object)) {
			continue
		}
		k := typesKey(key{v.Cluster, named(ref, v.Variables.guess(ref.Namespace), v.Variables.guess(ref.Name))})
		v.get(k)
		types := transform.ValuesTypes{Texts: map[string]*schema.Type{}}
		for _, o := range v.walk.objects[k] {
			types.Spec = cmp.Or(types.Spec, o.types.Spec)
			for name, typ := range o.types.Texts {
				types.Texts[name] = cmp.Or(types.Texts[name], typ)
			}
		}
		byName[ref] = types
	}
	return func(object *yamledit.Node) transform.ValuesTypes { return byName[refTo(object)] }
}

// giveTypes tells the units that apply v's release and its valuesFrom objects what those hold.
func (v *view) giveTypes(typ *schema.Type) {
	release := v.Object
	if typ != nil {
		v.give(&Object{key: typesKey(release.key), state: fmt.Sprintf("%p", typ), types: transform.ValuesTypes{Spec: typ}})
	}
	given := map[key]*Object{}
	for _, entry := range release.Spec("valuesFrom").Items() {
		k := v.here(kube.Ref{Kind: entry.Get("kind").Text(), Namespace: release.key.Namespace, Name: entry.Get("name").Text()})
		// The transform finds by itself which texts of a build its own releases read.
		if holder := v.get(k); entry.Get("targetPath").Text() != "" || typ == nil && holder != nil && holder.owner == release.owner {
			continue
		}
		if given[k] == nil {
			given[k] = &Object{key: typesKey(k), state: fmt.Sprintf("%p", typ), types: transform.ValuesTypes{Texts: map[string]*schema.Type{}}}
			v.give(given[k])
		}
		name := cmp.Or(entry.Get("valuesKey").Text(), "values.yaml")
		given[k].types.Texts[name], given[k].state = typ, given[k].state+" "+name
	}
}

// typeOf returns the type of a chart's values, or nil. The render warns of a schema that cannot be read whole.
func (w *Walker) typeOf(ctx context.Context, loaded loadedChart) *schema.Type {
	return w.chartTypes.get(loaded.identity, func() (whole *schema.Type) {
		for _, s := range loaded.Schemas() {
			typ, _ := schema.ForValues(s.JSON, func(url string) ([]byte, error) {
				if data, ok := s.File(strings.TrimPrefix(url, "file:///")); ok {
					return data, nil
				}
				return w.fetchSchema(ctx, url)
			})
			if len(s.Key) == 0 {
				whole = typ
				continue
			}
			for _, name := range slices.Backward(s.Key[1:]) {
				typ = schema.WithSubchart(nil, name, typ)
			}
			whole = schema.WithSubchart(whole, s.Key[0], typ)
		}
		return whole
	})
}

func (w *Walker) fetchSchema(ctx context.Context, url string) ([]byte, error) {
	if w.Fetcher == nil {
		return nil, chart.ErrNotAtHand
	}
	return fetchFile(w.Fetcher.File(ctx, url))
}

// lookUp answers for an entry of valuesFrom, with the text as it will be in the cluster.
func (v *view) lookUp(ref chart.ValuesRef) chart.Values {
	o := v.walk.find(v.here(kube.Ref{Kind: ref.Kind, Namespace: cmp.Or(ref.Namespace, v.Object.key.Namespace), Name: ref.Name}))
	if o == nil || kube.IsEncrypted(o.Node) {
		return chart.Values{State: chart.Unknown}
	}
	object := o.Node
	if o.owner != nil && !v.walk.options.ListImages { // Its images may have been mirrored.
		object = cmp.Or(append(yamledit.Roots(o.owner.unit.document(o.Ref()), yamledit.NoLimits()), object)...)
	}
	values := chart.Values{State: chart.Missing}
	for entry := range kube.Data(object) {
		if entry.Key.Value != ref.Key {
			continue
		}
		written := cmp.Or(o.Node.Get(entry.Key.Parent().Key().Text(), ref.Key), o.Node)
		text, known := o.settle(entry.Value)
		switch {
		case !known, !entry.Valid, kube.IsEncryptedText(text):
			values = chart.Values{State: chart.Unknown}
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
	roots := yamledit.Roots(text, yamledit.DefaultLimits())
	if len(roots) == 0 {
		return start
	}
	n := roots[0]
	for _, step := range path {
		n = cmp.Or(n.Get(step), n)
	}
	start.Line, start.Column = start.Line+n.Position().Line-1, start.Column+n.Position().Column-1
	return start
}
