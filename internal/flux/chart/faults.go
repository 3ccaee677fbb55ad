package chart

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

func (r *rendering) reportSchemas(ctx context.Context, unread []helm.UnreadSchema) {
	for _, schema := range unread {
		start := "the values are not checked against the schema of the chart " + schema.Chart + ": "
		if schema.URL == "" {
			r.faults.Warn(r.place(), rules.Schema, start+schema.Why, "correct values.schema.json, or set disableSchemaValidation in spec.install and spec.upgrade")
		} else if _, err := r.Chart.remote.get(ctx, schema.URL); err == nil || errors.Is(err, ErrNotFetched) {
			r.faults.Warn(r.place(), rules.Schema, start+"it refers to "+schema.URL, "%s", advice.Pass("fetch", ""))
		} else {
			r.faults.Warn(r.place(), rules.Schema, fmt.Sprintf("%s%s cannot be fetched: %v", start, schema.URL, err), "check the address and the network")
		}
	}
}

// reportRemoteSchema warns, if the chart comes from the mirror, that helm-controller still needs the host of a schema.
func (r *rendering) reportRemoteSchema(unread []helm.UnreadSchema) {
	isRemote := len(r.Chart.remote.fetched()) > 0 || slices.ContainsFunc(unread, func(schema helm.UnreadSchema) bool { return schema.URL != "" })
	if isRemote && r.Images.HasMirror() && (r.Images.OCISources || r.Images.HTTPCharts) {
		r.faults.Warn(r.place(), rules.ImageLeft, "the schema of the chart "+r.Chart.Name+" refers to a URL outside the mirror, and helm-controller fails if it cannot read that",
			"set disableSchemaValidation in spec.install and spec.upgrade")
	}
}

func (r *rendering) reportRefusal(refusal helm.Refusal) {
	place, fix := r.place(), "set it in spec.values"
	switch {
	case refusal.Origin == helm.FromSpec:
		nearest, _ := r.spec.Get("values").Follow(refusal.Path)
		place, fix = r.Locate(cmp.Or(nearest, r.Release)), "correct it"
	case refusal.Origin != helm.FromChart:
		entry := r.spec.Get("valuesFrom").Items()[refusal.Origin]
		place, fix = r.Locate(entry), "correct it in the "+entry.Get("kind").Text()+" "+r.Secrets.Redact(entry.Get("name").Text())
		if locate := r.valuesFrom[refusal.Origin].Locate; locate != nil && entry.Get("targetPath").Text() == "" {
			place = locate(refusal.Path)
		}
	}
	r.faults.Error(place, rules.Chart, r.Secrets.Redact(fmt.Sprintf("the chart %s refuses %s: %s", r.Chart.Name, valuePath(refusal.Path), refusal.Why)), fix)
}

func (r *rendering) reportFailure(a answer) {
	message := fmt.Sprintf("the chart %s cannot be rendered: %s", r.Chart.Name, strings.Join(strings.Fields(r.Secrets.Redact(a.Failure)), " "))
	switch i := r.firstUnknown(); {
	case a.IsWrongKubeVersion:
		r.faults.Error(r.place(), rules.Chart, message, "%s with the version of the cluster", advice.Pass("kube-version", ""))
	case i >= 0:
		r.faults.Warn(r.Locate(r.spec.Get("valuesFrom").Items()[i]), rules.NotInGit,
			r.valuesFrom[i].Why+", and without its values "+message, r.valuesFrom[i].Fix+", or give the chart what it requires in spec.values")
	default:
		r.faults.Error(r.place(), rules.Chart, message, "correct the release or the chart; if it asks for an API of the cluster, %s", advice.Pass("api-versions", ""))
	}
}

// reportRepeats reports the keys that a render has twice. Helm takes the last, but helm-controller runs each release through kustomize.
func (r *rendering) reportRepeats(repeats []relocate.Repeat) {
	for _, repeat := range repeats {
		message := r.Secrets.Redact(fmt.Sprintf("the chart %s repeats the key %s in %s, so helm-controller fails", r.Chart.Name, repeat.Field, repeat.Object))
		place, isGiven := r.locateValue(func(n *yamledit.Node) bool { return n.Key().Text() == repeat.Key })
		fix := "remove it from the values, since the chart sets it too"
		if !isGiven {
			fix = "correct the chart; a post-renderer cannot, since it is kustomize that refuses the key"
		}
		r.faults.Error(place, rules.DuplicateKey, message, fix)
		if repeat.IsHook { // Before version 1.6, it does not post-render hooks.
			r.faults.Last().Severity = transform.SeverityWarning
		}
	}
}

// locateSource is Result.LocateValue. It prefers a value that is called like the field, and of those one with the same neighbours.
func (r *rendering) locateSource(field *yamledit.Node, matches func(string) bool) (transform.Place, bool) {
	isNamesake := func(n *yamledit.Node) bool { return matches(n.Value) && n.Key().Text() == field.Key().Text() }
	isCopy := func(n *yamledit.Node) bool {
		return isNamesake(n) && bytes.Equal(n.Parent().JSON(), field.Parent().JSON())
	}
	for _, isSource := range []func(*yamledit.Node) bool{isCopy, isNamesake} {
		if place, found := r.locateValue(isSource); found {
			return place, true
		}
	}
	return r.locateValue(func(n *yamledit.Node) bool { return matches(n.Value) })
}

// locateValue returns the place of the value that matches and that Helm takes last, or else that of the release.
func (r *rendering) locateValue(matches func(*yamledit.Node) bool) (transform.Place, bool) {
	for n := range r.spec.Get("values").Scalars() {
		if !n.IsKey() && matches(n) {
			return r.Locate(n), true
		}
	}
	for i, values := range slices.Backward(r.valuesFrom) {
		for n := range cmp.Or(yamledit.Roots(values.Text, tree.DocumentLimits(r.Limits))...).Scalars() {
			switch {
			case n.IsKey() || !matches(n):
			case values.Locate != nil:
				return values.Locate(n.Steps()), true
			default:
				return r.Locate(r.spec.Get("valuesFrom").Items()[i]), true
			}
		}
	}
	return r.place(), false
}

// reportUnknown warns of values that could switch on more of the chart. One value at a targetPath is mostly a password.
func (r *rendering) reportUnknown() {
	for i, entry := range r.spec.Get("valuesFrom").Items() {
		if r.valuesFrom[i].State == Unknown && entry.Get("targetPath").Text() == "" {
			r.faults.Warn(r.Locate(entry), rules.NotInGit, r.valuesFrom[i].Why+", so images that it sets are not seen", r.valuesFrom[i].Fix)
		}
	}
}

// firstUnknown returns the index of the first entry of valuesFrom that is Unknown, or -1.
func (r *rendering) firstUnknown() int {
	return slices.IndexFunc(r.valuesFrom, func(v Values) bool { return v.State == Unknown })
}

func valuePath(path []string) string {
	return strings.Join(append([]string{"values"}, path...), ".")
}

// reportImages lists the references, and warns of those that may yet be pulled from their origin.
func (r *rendering) reportImages(result relocate.Result) (listed []Image) {
	place := r.place()
	for _, image := range result.Images {
		if r.FollowsReleases && image.Reference == "" && !image.Secret && strings.HasPrefix(image.Object, "HelmRelease") {
			continue // This says only that the release names no image.
		}
		if !r.runs(image.Hook) && (image.Missed || r.IsTemplated) {
			continue // Nothing pulls it, so it is no fault that it cannot move.
		}
		if r.Secrets.In(image.Reference) {
			image.Reference, image.Mirror, image.Secret, image.Guess = "", "", true, 0
		}
		image.Object, image.Field = r.Secrets.Redact(image.Object), r.Secrets.Redact(image.Field)
		listed = append(listed, Image{
			transform.Image{Place: place, Reference: image.Reference, Mirror: image.Mirror, Kind: image.Kind, Left: image.Left, Partial: image.Partial, Secret: image.Secret},
			image.Object, image.Field,
		})
		if r.Images.HasMirror() && r.runs(image.Hook) {
			r.reportImage(image)
		}
	}
	r.faults = r.faults.WithoutRepeats()
	return listed
}

func (r *rendering) reportImage(image relocate.Image) {
	subject := cmp.Or(image.Reference, "a secret reference") + " in " + image.Object
	warn := func(message, fix string, terms ...advice.Term) {
		r.faults.Warn(r.place(), rules.ImageLeft, message, fix, terms...)
	}
	isLeft := subject + " is not mirrored: " + image.Left
	switch unknown := r.firstUnknown(); {
	case image.Missed && image.Reference == "" && !image.Secret:
		warn(image.Object+" of the chart: "+image.Left, "set its image in spec.values")
	case image.Obstacle == relocate.FloatingChart:
		warn(isLeft, "name one released version of the chart, in a HelmRepository or in an OCIRepository of the release's namespace; or set the image in spec.values")
	case image.Obstacle == relocate.UnreadValues && unknown >= 0:
		warn(isLeft+" ("+r.valuesFrom[unknown].Why+")", r.valuesFrom[unknown].Fix+", or set the image in spec.values")
	case image.Missed:
		warn(isLeft, "set it in the values, or %s if it is not pulled", advice.Pass("skip-image", ""))
	case image.ByPostRenderer && image.Hook != "" && r.spec.Get("postRenderStrategy").IsNull():
		warn(subject+" is moved"+onlyByPostRenderer, setStrategy)
	}
	r.reportGuess(subject, image.Guess)
}

// reportLogins warns of what may pull from the mirror without the pull secret, and fills in the release's namespace.
func (r *rendering) reportLogins(logins relocate.Logins, namespace string) relocate.Logins {
	for _, lack := range logins.Lacking {
		switch subject := r.Secrets.Redact(lack.Object); {
		case !r.runs(lack.Hook):
		case lack.Left != "":
			r.faults.Warn(r.place(), rules.PullSecret, subject+" of the chart names the mirror and does not get the pull secret: "+lack.Left,
				"name the Secret in the chart's value for it, or "+imagescan.ByPolicy)
		case lack.ByPostRenderer && lack.Hook != "" && r.spec.Get("postRenderStrategy").IsNull():
			r.faults.Warn(r.place(), rules.PullSecret, subject+" gets the pull secret"+onlyByPostRenderer, setStrategy)
		case lack.HidesAccount:
			r.faults.Warn(r.place(), rules.AccountSecrets, subject+" of the chart"+imagescan.HidesAccount, imagescan.FixAccount)
		}
	}
	for _, namespaces := range [][]string{logins.UsedIn, logins.MadeIn} {
		for i := range namespaces {
			namespaces[i] = cmp.Or(namespaces[i], namespace)
		}
	}
	return logins
}

const (
	onlyByPostRenderer = " only by a post-renderer, which helm-controller may not run on a hook before version 1.6"
	setStrategy        = "set spec.postRenderStrategy to combined, which needs helm-controller 1.6"
)

// reportGuess warns of a reference that the cluster may render differently, so that the mirror would lack it.
func (r *rendering) reportGuess(subject string, guess helm.Guess) {
	warn := func(input, fix string, terms ...advice.Term) {
		r.faults.Warn(r.place(), rules.ImageNotListed, subject+" is a guess, since it depends on "+input, fix, terms...)
	}
	switch guess {
	case helm.KubeVersion:
		warn("the version of Kubernetes", "%s with the version of the cluster, in three numbers", advice.Pass("kube-version", ""))
	case helm.VersionSuffix:
		warn("the suffix that Flux adds to the chart's version", "set its tag in spec.values")
	case helm.KeptVariables:
		warn("a variable that Flux fills in", "%s with the variable's value", advice.Pass("var", ""))
	case helm.MissingValues:
		warn("a value of valuesFrom that cannot be read", "add the object to the input, or set the image in spec.values")
	}
}

// runs reports whether Helm would run a hook. It runs a test only if the release asks for tests.
func (r *rendering) runs(hook string) bool {
	for event := range strings.SplitSeq(hook, ",") {
		if !strings.HasPrefix(strings.TrimSpace(event), "test") {
			return true
		}
	}
	return isTrue(r.spec.Get("test", "enable"))
}
