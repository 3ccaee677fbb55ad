package controller

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/fluxcd/pkg/apis/acl"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/transform"
)

const (
	kindConfigMap = "ConfigMap"
	kindSecret    = "Secret"
)

var errSecretsRefused = errors.New("artifacts are served over the network, so values from Secrets need the controller's --allow-secret-variables")

// secretsRefusal returns nil if values from Secrets are allowed.
func (o Options) secretsRefusal() error {
	if o.AllowSecrets {
		return nil
	}
	return errSecretsRefused
}

// variables reads substituteFrom. It returns nil only if that is empty.
func (a *attempt) variables(ctx context.Context) (map[string]transform.Variable, error) {
	var sources []kube.VariableSource
	for _, from := range a.object.Spec.SubstituteFrom {
		sources = append(sources, kube.VariableSource{Ref: refer(a.object, from.Kind, "", from.Name), Optional: from.Optional})
	}
	if sources == nil {
		return nil, nil
	}
	var firstErr error
	variables := kube.MergeVariables(sources, func(from kube.VariableSource) map[string]transform.Variable {
		variables, err := a.variablesOf(ctx, from)
		firstErr = cmp.Or(firstErr, err)
		return variables
	}, nil)
	return variables, firstErr
}

func (a *attempt) variablesOf(ctx context.Context, from kube.VariableSource) (map[string]transform.Variable, error) {
	if from.IsSecret() && !a.AllowSecrets {
		return nil, stalled.fail(acl.AccessDeniedReason, "cannot use %s: %v", from, errSecretsRefused)
	}
	entries, err := a.entriesOf(ctx, from.Ref)
	switch {
	case apierrors.IsNotFound(err) && from.Optional:
	case apierrors.IsNotFound(err):
		return nil, retried.fail(v1alpha1.VariablesUnavailableReason, "%s does not exist; create it, or mark it optional", from)
	case err != nil:
		return nil, retried.fail(v1alpha1.VariablesUnavailableReason, "cannot read %s: %v", from, err)
	}
	variables := map[string]transform.Variable{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if !placeholder.ValidName(name) {
			return nil, stalled.fail(v1alpha1.VariablesUnavailableReason, "the key %q of %s is not a variable name: %s", name, from, placeholder.NameAdvice)
		}
		variables[name] = transform.Variable{Value: entries[name], Secret: from.IsSecret()}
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
