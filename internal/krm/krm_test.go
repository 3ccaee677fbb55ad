package krm_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/krm"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

func TestOnlyOneResourceListIsRead(t *testing.T) {
	for _, text := range []string{"", "kind: List", "- kind: ResourceList", "kind: ResourceList\n---\nkind: ResourceList", "kind: ResourceList\nitems: ["} {
		if _, err := krm.Parse(text, yamledit.DefaultLimits()); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

const list = `apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: a
    annotations: {config.kubernetes.io/path: old.yaml, internal.config.kubernetes.io/path: a.yaml}
  data: {id: "012"} # stays
- {apiVersion: v1, kind: Secret, metadata: {name: b, namespace: team}}
functionConfig: {kind: Settings}
results: [{message: earlier}]
`

func TestAResultNamesItsItem(t *testing.T) {
	const common = `"message":"m; fix: f","severity":"warning","tags":{"rule":"r"}`
	parsed, err := krm.Parse(list, yamledit.DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		place transform.Place
		want  string
	}{
		"the last line of an item": {
			transform.Place{Line: 9, Column: 14, Object: "ConfigMap/a", Field: "data.id"},
			`"resourceRef":{"apiVersion":"v1","kind":"ConfigMap","name":"a"},"field":{"path":"data.id"},"file":{"path":"a.yaml"},`,
		},
		"the start of an item": {
			transform.Place{Line: 10, Column: 3, Object: "Secret/team/b"},
			`"resourceRef":{"apiVersion":"v1","kind":"Secret","name":"b","namespace":"team"},`,
		},
		"the functionConfig": {transform.Place{Line: 11, Column: 18}, ""},
	} {
		text, err := parsed.WithResults(list, []transform.Diagnostic{{Place: test.place, Severity: transform.SeverityWarning, Rule: "r", Message: "m", Fix: "f"}})
		if err != nil {
			t.Fatal(err)
		}
		got, want := sorted(t, yamledit.FirstRoot(text).Get("results").JSON()), sorted(t, []byte(`[{"message":"earlier"},{`+test.want+common+"}]"))
		if got != want || !strings.Contains(text, `{id: "012"} # stays`) || !strings.Contains(text, "kind: Settings") {
			t.Errorf("%s: want the items, the functionConfig and the results %s in:\n%s", name, want, text)
		}
	}
	if text, err := parsed.WithResults(list, nil); text != list || err != nil {
		t.Errorf("without a diagnostic, it gives %v and:\n%s", err, text)
	}
}

func sorted(t *testing.T, encoded []byte) string {
	t.Helper()
	node, err := yamledit.FromJSON(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return string(node.JSON())
}
