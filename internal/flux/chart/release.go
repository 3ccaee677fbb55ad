package chart

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func isTrue(n *yamledit.Node) bool { return yamledit.Read(n.Text()).Canonical == "true" }

// readRelease returns what the worker needs of the release, and reports what is wrong with it.
func (r *rendering) readRelease() helm.Release {
	namespace := cmp.Or(r.Release.Get("metadata", "namespace").Text(), "default")
	release := helm.Release{
		Chart: r.Chart.forWorker(), Name: kube.ReleaseName(r.Release), Namespace: cmp.Or(r.spec.Get("targetNamespace").Text(), namespace),
		PostRenderStrategy: r.spec.Get("postRenderStrategy").Text(),
		KubeVersion:        r.KubeVersion, APIVersions: r.APIVersions, KeepsVariables: r.KeepsVariables,
		SkipsSchema: isTrue(r.spec.Get("install", "disableSchemaValidation")) && isTrue(r.spec.Get("upgrade", "disableSchemaValidation")),
		SkipsCRDs:   r.spec.Get("install", "crds").Text() == "Skip" || isTrue(r.spec.Get("install", "skipCRDs")),
	}
	if values := r.spec.Get("values"); !values.IsNull() {
		release.Values, release.Secrets = values.JSON(), r.secretsIn(values)
	}
	for _, entry := range r.spec.Get("valuesFrom").Items() {
		from := r.readValuesFrom(entry, namespace)
		release.ValuesFrom = append(release.ValuesFrom, from)
		if !from.Secret && r.Secrets.In(from.Text) {
			for _, root := range yamledit.Roots(from.Text, tree.DocumentLimits(r.Limits)) {
				release.Secrets = append(release.Secrets, r.secretsIn(root)...)
			}
		}
	}
	for _, entry := range r.spec.Get("postRenderers").Items() {
		var postRenderer helm.PostRenderer
		if fields := entry.Get("kustomize"); fields != nil && json.Unmarshal(fields.JSON(), &postRenderer) != nil {
			r.faults.Error(r.Locate(fields), rules.Chart, "a field of this post-renderer has the wrong type", "write each patch as a string, and quote a tag that looks like a number")
		}
		release.PostRenderers = append(release.PostRenderers, postRenderer)
	}
	return release
}

func (r *rendering) secretsIn(values *yamledit.Node) (found []string) {
	for scalar := range values.Scalars() {
		if r.Secrets.In(scalar.Value) {
			found = append(found, scalar.Value)
		}
	}
	return found
}

func (r *rendering) readValuesFrom(entry *yamledit.Node, namespace string) helm.ValuesFrom {
	ref := ValuesRef{entry.Get("kind").Text(), namespace, entry.Get("name").Text(), kube.ValuesKey(entry)}
	values := r.Lookup(ref)
	values.Why = r.Secrets.Redact(fmt.Sprintf("%s %s/%s %s", ref.Kind, ref.Namespace, ref.Name, values.Why))
	r.valuesFrom = append(r.valuesFrom, values)
	if values.State == Missing && !isTrue(entry.Get("optional")) {
		message := fmt.Sprintf("there is no %s %s/%s with the key %s", ref.Kind, ref.Namespace, ref.Name, ref.Key)
		r.faults.Error(r.Locate(entry), rules.Chart, r.Secrets.Redact(message), "add it, or make the entry optional")
	}
	from := helm.ValuesFrom{
		TargetPath: entry.Get("targetPath").Text(), Literal: isTrue(entry.Get("literal")),
		Absent: values.State < Found, Unknown: values.State == Unknown,
	}
	if !from.Absent {
		from.Text = values.Text
		from.Secret = values.State == FoundSecret || ref.Kind == "Secret" || from.TargetPath != "" && r.Secrets.In(values.Text)
	}
	return from
}
