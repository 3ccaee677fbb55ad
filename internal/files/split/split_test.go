package split_test

import (
	"slices"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/split"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/transform"
)

func TestNoFileIsNamedAfterASecret(t *testing.T) {
	var secrets secret.Values
	secrets.Add("Zq9pass")
	files := split.Files([]transform.Output{{Secret: true, Data: []byte(`
{kind: ConfigMap, metadata: {name: db-Zq9pass}}
---
{kind: ConfigMap, metadata: {name: a, namespace: Zq9pass}}
---
{kind: Zq9pass, metadata: {name: a}}
---
{kind: ConfigMap, metadata: {name: plain}, data: {k: Zq9pass}}
`)}}, secrets)
	var names, shown []string
	for _, file := range files {
		names, shown = append(names, file.Name), append(shown, file.ShownName())
	}
	if want := []string{"configmap+1.yaml", "configmap+2.yaml", "object+1.yaml", "configmap_plain.yaml"}; !slices.Equal(names, want) {
		t.Errorf("got %q", names)
	}
	// A name that is made from a secret cannot be recognised, so messages show none.
	if want := slices.Concat(names[:3], []string{"configmap_(secret).yaml"}); !slices.Equal(shown, want) {
		t.Errorf("shown as %q", shown)
	}
}
