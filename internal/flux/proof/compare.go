package proof

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// difference is a value on which build and render disagree. A missing value is empty.
type difference struct {
	// object is as in a Place. field leads to the value, and parent to what holds it.
	object, field, parent string
	// unmirrored is what build gives without a mirror.
	built, rendered, unmirrored string
	isInSecret, isNeverPulled   bool
}

// comparison collects the differences between two builds.
type comparison struct {
	// hashes takes the hash off the name of each generated object, since render has the mirror's names in the hashed text.
	hashes *strings.Replacer
	found  []difference
}

// compare returns the differences between the objects of two builds. plain has each object of want without the mirror.
func compare(want, got, plain []*yamledit.Node) []difference {
	var pairs []string
	for _, object := range slices.Concat(want, got, plain) {
		kind, name := kube.TypeOf(object), object.Get("metadata", "name").Text()
		if (kind.IsCore("ConfigMap") || kind.IsCore("Secret")) && kube.WithoutHash(name) != name {
			pairs = append(pairs, name, kube.WithoutHash(name))
		}
	}
	c := &comparison{hashes: strings.NewReplacer(pairs...)}
	unmatched := map[string][]*yamledit.Node{}
	for _, object := range got {
		unmatched[c.key(object)] = append(unmatched[c.key(object)], object)
	}
	for i, object := range want {
		if key := c.key(object); len(unmatched[key]) > 0 {
			c.values(object, unmatched[key][0], plain[i])
			unmatched[key] = unmatched[key][1:]
		} else {
			c.found = append(c.found, difference{object: kube.Name(object), built: kube.Name(object)})
		}
	}
	for _, object := range got {
		if slices.Contains(unmatched[c.key(object)], object) {
			c.found = append(c.found, difference{object: kube.Name(object), rendered: kube.Name(object)})
		}
	}
	return c.found
}

func (c *comparison) key(object *yamledit.Node) string {
	return kube.TypeOf(object).Group() + " " + c.hashes.Replace(kube.Name(object))
}

// selectorField matches the names by which a Flux Kustomization selects images in its own build.
var selectorField = regexp.MustCompile(`^spec\.images\[\d+\]\.name$`)

// values compares the nodes at one place. Any of them may be nil.
func (c *comparison) values(want, got, plain *yamledit.Node) {
	switch {
	case hasPullSecrets(want, got):
	case want != nil && got.Is(want.Kind) && want.Kind != yamledit.Scalar:
		a, b, unchanged := children(want), children(got), children(plain)
		steps := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
		slices.Sort(steps)
		for _, step := range slices.Compact(steps) {
			c.values(a[step], b[step], unchanged[step])
		}
	case c.text(want) != c.text(got):
		n := cmp.Or(want, got)
		object, holder := n.Root(), n.Parent()
		d := difference{
			object: c.hashes.Replace(kube.Name(object)), field: n.Path(object), built: c.text(want), rendered: c.text(got), unmirrored: c.text(plain),
			isInSecret: kube.TypeOf(object).IsCore("Secret"),
		}
		if want != nil {
			d.object, d.parent = kube.Name(object), holder.Path(object)
			d.isNeverPulled = cmp.Or(holder.Get("imagePullPolicy"), holder.Get("pullPolicy")).Text() == "Never"
		}
		// A selector follows images that are not in this build. That Kustomization's own trial shows whether it does.
		if !kube.TypeOf(object).IsFluxKustomization() || !selectorField.MatchString(d.field) {
			c.found = append(c.found, d)
		}
	}
}

// hasPullSecrets reports whether the nodes are fields of pull secrets, and got names all that want does.
// A pod tries each, so neither their order nor one more matters.
func hasPullSecrets(want, got *yamledit.Node) bool {
	names := imagescan.SecretNames(got)
	return got != nil && strings.Contains(strings.ToLower(got.Key().Text()), "pullsecret") &&
		!slices.ContainsFunc(imagescan.SecretNames(want), func(name string) bool { return !slices.Contains(names, name) })
}

// children returns the entries of a mapping by their keys, or the items of a list by their indexes.
func children(n *yamledit.Node) map[string]*yamledit.Node {
	all := map[string]*yamledit.Node{}
	for key, value := range n.Entries() {
		all[key.Value] = value
	}
	for i, item := range n.Items() {
		all[strconv.Itoa(i)] = item
	}
	return all
}

// text returns a value for comparison. It ignores the type of a scalar, which mirroring does not change.
func (c *comparison) text(n *yamledit.Node) string {
	if n == nil || n.Kind == yamledit.Scalar {
		return c.hashes.Replace(n.Text())
	}
	return c.hashes.Replace(n.String())
}
