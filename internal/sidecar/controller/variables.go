package controller

import (
	"context"
	"errors"

	"github.com/fluxcd/pkg/apis/acl"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flux-transform/flux-transform/api/v1alpha1"
	"github.com/flux-transform/flux-transform/internal/core/placeholder"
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
	var variables map[string]transform.Variable
	for _, from := range a.object.Spec.SubstituteFrom {
		if variables == nil {
			variables = map[string]transform.Variable{}
		}
		ref := refer(a.object, from.Kind, "", from.Name)
		if refusal := a.secretsRefusal(); ref.kind == kindSecret && refusal != nil {
			return nil, stalled.fail(acl.AccessDeniedReason, "cannot use %s: %v", ref, refusal)
		}
		entries, err := a.entriesOf(ctx, ref)
		switch {
		case apierrors.IsNotFound(err) && from.Optional:
		case apierrors.IsNotFound(err):
			return nil, retried.fail(v1alpha1.VariablesUnavailableReason, "%s does not exist; create it, or mark it optional", ref)
		case err != nil:
			return nil, retried.fail(v1alpha1.VariablesUnavailableReason, "cannot read %s: %v", ref, err)
		}
		var invalid string
		for name, value := range entries {
			variables[name] = transform.Variable{Value: value, Secret: ref.kind == kindSecret}
			if !placeholder.ValidName(name) {
				invalid = max(invalid, name)
			}
		}
		if invalid != "" {
			return nil, stalled.fail(v1alpha1.VariablesUnavailableReason,
				"the key %q of %s is not a variable name: %s", invalid, ref, placeholder.NameAdvice)
		}
	}
	return variables, nil
}

// entriesOf asks the API server, since the cache holds no data of ConfigMaps or Secrets.
func (a *attempt) entriesOf(ctx context.Context, ref reference) (map[string]string, error) {
	if ref.kind == kindConfigMap {
		var configMap corev1.ConfigMap
		err := a.server.Get(ctx, ref.ObjectKey, &configMap)
		return configMap.Data, err
	}
	var secret corev1.Secret
	err := a.server.Get(ctx, ref.ObjectKey, &secret)
	entries := map[string]string{}
	for name, value := range secret.Data {
		entries[name] = string(value)
	}
	return entries, err
}
