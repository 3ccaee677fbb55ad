package controller

import (
	"context"
	"maps"
	"slices"

	"github.com/fluxcd/pkg/apis/acl"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/sidecar/cluster"
	"github.com/flux-transform/flux-transform/transform"
)

const (
	kindConfigMap = "ConfigMap"
	kindSecret    = "Secret"
)

// variables reads substituteFrom, in which a later entry wins. It returns nil only if that is empty.
func (a *attempt) variables(ctx context.Context) (map[string]transform.Variable, error) {
	if len(a.object.Spec.SubstituteFrom) == 0 {
		return nil, nil
	}
	variables := map[string]transform.Variable{}
	for _, from := range a.object.Spec.SubstituteFrom {
		ref := refer(a.object, from.Kind, "", from.Name)
		if ref.IsSecret() && !a.AllowSecrets {
			return nil, stalled.fail(acl.AccessDeniedReason, "cannot use %s: %v", ref, cluster.ErrSecretsRefused)
		}
		entries, err := a.entriesOf(ctx, ref)
		switch {
		case apierrors.IsNotFound(err) && from.Optional:
		case apierrors.IsNotFound(err):
			return nil, retried.fail(v1alpha1.VariablesUnavailableReason, "%s does not exist; create it, or mark it optional", ref)
		case err != nil:
			return nil, retried.fail(v1alpha1.VariablesUnavailableReason, "cannot read %s: %v", ref, err)
		}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if !placeholder.ValidName(name) {
				return nil, stalled.fail(v1alpha1.VariablesUnavailableReason, "the key %q of %s is not a variable name: %s", name, ref, placeholder.NameAdvice)
			}
			variables[name] = transform.Variable{Value: entries[name], Secret: ref.IsSecret()}
		}
	}
	return variables, nil
}

// entriesOf asks the API server, since the cache holds no data of ConfigMaps or Secrets.
func (a *attempt) entriesOf(ctx context.Context, ref kube.Ref) (map[string]string, error) {
	if ref.Kind == kindConfigMap {
		var configMap corev1.ConfigMap
		err := a.server.Get(ctx, keyOf(ref), &configMap)
		return configMap.Data, err
	}
	var secret corev1.Secret
	err := a.server.Get(ctx, keyOf(ref), &secret)
	entries := map[string]string{}
	for name, value := range secret.Data {
		entries[name] = string(value)
	}
	return entries, err
}
