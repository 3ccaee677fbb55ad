package cluster

import (
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/secret"
	"github.com/flux-transform/flux-transform/internal/input/vars"
	"github.com/flux-transform/flux-transform/transform"
)

func (u *Unit) hasSecrets() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(u.Variables.Values)), func(v transform.Variable) bool { return v.Secret })
}

// MayHoldSecret reports whether a secret value may be in the output, also by way of a parent's patch.
func (u *Unit) MayHoldSecret() bool {
	return u.Output.Secret || u.parent != nil && u.parent.passesSecret(u.kustomization)
}

func (u *Unit) passesSecret(to *Kustomization) bool {
	return u.secrets().In(to.spec().String()) || u.Result != nil && slices.ContainsFunc(u.Result.Changes, func(c transform.Change) bool {
		return c.Secret && strings.HasPrefix(c.Object, "Kustomization/") && !strings.HasPrefix(c.Field, "spec.postBuild")
	})
}

// secrets returns the secret values that may have gone into u's output, or its ancestors'.
func (u *Unit) secrets() secret.Values {
	var values secret.Values
	for ; u != nil; u = u.parent {
		vars.AddSecrets(&values, u.Variables.Values)
	}
	return values
}
