package walk

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// checkPullSecret names, in one warning, the namespaces that use the pull secret and in which no unit applies it.
func (w *walk) checkPullSecret(units []*Unit, faults *fault.List) {
	pullSecret := imagescan.NewPullSecret(w.options.Images, nil)
	if pullSecret == nil || !w.Recursive {
		return
	}
	used, made := map[string]bool{}, map[string]bool{}
	for _, u := range units {
		note := func(in map[string]bool, namespaces ...string) {
			for _, namespace := range namespaces {
				if namespace = cmp.Or(namespace, "default"); u.Cluster != "" {
					namespace += " (in the cluster of " + u.Cluster + ")"
				}
				in[namespace] = true
			}
		}
		if u.Release != nil {
			note(used, u.Release.Logins.UsedIn...)
			note(made, u.Release.Logins.MadeIn...)
		}
		for _, document := range slices.Concat(yamledit.Split(string(u.Output.Data)), yamledit.Split(string(u.Made.Data))) {
			if !strings.Contains(document.Text, pullSecret.Name) {
				continue
			}
			object := yamledit.FirstRoot(document.Text)
			switch ref := kube.RefTo(object); {
			case kindOf(ref) == resourceSetKind, kindOf(ref) == transformKind: // What they make has a unit of its own.
			case pullSecret.IsUsedBy(object):
				note(used, ref.Namespace)
			case pullSecret.IsMadeBy(object):
				note(made, ref.Namespace)
			}
		}
	}
	maps.DeleteFunc(used, func(namespace string, _ bool) bool { return made[namespace] })
	if len(used) > 0 {
		faults.Warn(transform.Place{}, rules.SecretNotInGit,
			secretsOf(units).Redact("Git does not have the pull secret "+pullSecret.Name+" in these namespaces: "+strings.Join(slices.Sorted(maps.Keys(used)), ", ")),
			"make it in each before this is applied; if something else does, %s", advice.Pass("ignore", rules.SecretNotInGit))
	}
}
