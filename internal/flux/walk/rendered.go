package walk

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// giveRendered gives the objects of a chart that makes any of Flux's, so that the walk follows them.
func (v *view) giveRendered() {
	release, locateValue := v.Object, v.Release.LocateValue
	locate := func(n *yamledit.Node) transform.Place {
		if n.Text() == "" {
			return release.locate(release.Node)
		}
		place, _ := locateValue(n, func(value string) bool { return value == n.Value })
		return place
	}
	for _, rendered := range v.Release.Objects {
		root := yamledit.FirstRoot(rendered.Text)
		if !matters(kube.RefTo(root)) || rendered.Hook != "" { // A hook may be gone by the time that Flux looks.
			continue
		}
		if root.Get("metadata", "namespace").IsNull() {
			root.Add([]string{"metadata", "namespace"}, cmp.Or(release.Spec("targetNamespace").Text(), release.key.Namespace))
		}
		var secrets []string
		for _, pointer := range rendered.Secret {
			for scalar := range kube.AtPointer(root, pointer).Scalars() {
				secrets, v.isSecret = append(secrets, scalar.Value), true
				v.Secrets.Add(scalar.Value)
			}
		}
		for _, pointer := range rendered.Changing { // The cluster will generate another value.
			if n := kube.AtPointer(root, cmp.Or(pointer, "/metadata/name")); n.Is(yamledit.Scalar) {
				n.SetString(unknownMark + n.Value)
			}
		}
		v.give(&Object{
			Node: root.Snapshot(), isPending: v.Release.KeepsVariables,
			locate:   locate,
			isSecret: func(n *yamledit.Node) bool { return slices.Contains(secrets, n.Value) },
		})
	}
}

// madeByChart ends a sentence that says why no build can change a unit that comes from a chart.
func (u *Unit) madeByChart() string {
	return "it comes from the chart of " + u.Secrets.Redact(phrase(u.FromChart.Object.Ref())) + ", and a build cannot rewrite what a chart makes"
}

// reportImagesOfChart reports the images of a unit that comes from a chart. They are
// listed, but a build moves only those that the chart's own render names.
func (v *view) reportImagesOfChart() {
	if v.FromChart == nil || v.Result == nil || !v.walk.options.Images.HasMirror() {
		return
	}
	var left []string
	for i, image := range v.Result.Images {
		isMoved := v.walk.options.ListImages && slices.ContainsFunc(v.FromChart.Result.Images, func(own transform.Image) bool {
			return own.Mirror != "" && imageref.Of(own.Reference).Name() == imageref.Of(image.Reference).Name()
		})
		if image.Left != "" || isMoved {
			continue
		}
		left = append(left, cmp.Or(image.Reference, "a secret reference"))
		if !v.walk.options.ListImages {
			v.Result.Images[i].Mirror, v.Result.Images[i].Left = "", "a chart makes its "+v.Object.key.Kind
		}
	}
	slices.Sort(left)
	if left = slices.Compact(left); len(left) > 1 {
		left[0] += fmt.Sprintf(" and %d more", len(left)-1)
	}
	if len(left) > 0 {
		v.reportLeft(v.Object.Place(), v.subject()+" pulls "+left[0]+" from outside the mirror: "+v.madeByChart(), chartFix)
	} else if slices.ContainsFunc(v.Result.Changes, func(change transform.Change) bool { return change.Rule == rules.PullSecret }) {
		v.reportLeft(v.Object.Place(), v.subject()+" pulls from the mirror without the pull secret: "+v.madeByChart(), imagescan.ByPolicy)
	}
}

const chartFix = "set the images in the values of the outer release, or let an admission policy move them"
