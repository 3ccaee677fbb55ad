package job

import (
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// expandCharts adds what each release renders to the stream, with stand-ins for secret values.
func (r *Result) expandCharts() {
	var faults fault.List
	texts := []string{string(r.Stream)}
	for _, u := range r.Units {
		if u.Release == nil {
			continue
		}
		omitted := 0
		for _, object := range u.Release.Objects {
			// Sorting drops the earlier values of a repeated key, which are not traced for secrets. Only a parsed tree can be edited.
			root := yamledit.FirstRoot(yamledit.Formatter{}.Format(yamledit.FirstRoot(object.Text).Sorted()))
			if u.HasUntracedSecret || object.IsUntraced || !hideSecrets(object, root) {
				omitted++
				continue
			}
			texts = append(texts, "---\n# Rendered from "+report.Printable(u.Object.Ref().String())+". Do not apply it.\n"+yamledit.Formatter{}.Format(root))
		}
		if omitted > 0 {
			faults.Warn(u.Object.Place(), rules.Skipped,
				fmt.Sprintf("objects of this release are not printed, since a secret may have gone into any part of them: %d", omitted), "give the run placeholders in place of the real secrets")
			faults.Last().Object = "" // Its name may be secret.
		}
	}
	r.Stream = []byte(yamledit.Join(texts))
	r.AddFaults(faults)
}

// hideSecrets changes the tree of a rendered object. It returns false if no part of that may be shown.
func hideSecrets(object chart.Object, root *yamledit.Node) bool {
	isSecret := map[*yamledit.Node]bool{}
	for _, pointer := range slices.Concat(object.Secret, object.SecretKeys) {
		isSecret[kube.AtPointer(root, pointer)] = true
	}
	var visit func(n *yamledit.Node)
	visit = func(n *yamledit.Node) {
		if isSecret[n] || n.Text() != "" && !object.IsCRD && secret.IsData(n) {
			setStandIn(n)
		}
		for _, item := range n.Items() {
			visit(item)
		}
		for _, value := range n.Entries() {
			visit(value)
		}
	}
	if !isSecret[root] {
		visit(root)
	}
	return !isSecret[root]
}

// setStandIn replaces a value by one that a schema takes in its place.
func setStandIn(n *yamledit.Node) {
	switch field, encoded := n.Parent().Key().Text(), string(n.JSON()); {
	case n.Kind != yamledit.Scalar:
		n.Clear()
	case field == "binaryData", field == "data" && n.Parent().Parent().Get("kind").Text() == "Secret":
		n.SetString(base64.StdEncoding.EncodeToString([]byte(secret.Mask)))
	case encoded[0] == '"':
		n.SetString(secret.Mask)
	case encoded == "true", encoded == "false":
		n.SetLiteral("false")
	default:
		n.SetLiteral("0")
	}
}
