package postbuild

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestWhereTheAPIServerRefusesAPlaceholder(t *testing.T) {
	for object, want := range map[string]bool{
		"apiVersion: a.test/v1, metadata: {name: HERE}":                          true,
		"apiVersion: a.test/v1, metadata: {annotations: {HERE: a}}":              true,
		"apiVersion: a.test/v1, metadata: {annotations: {a: HERE}}":              false,
		"apiVersion: a.test/v1, spec: {hostname: HERE}":                          false,
		"apiVersion: a.test/v1, data: {HERE: a}":                                 false,
		"apiVersion: v1, data: {HERE: a}":                                        true,
		"apiVersion: v1, data: {hostname: HERE}":                                 false,
		"apiVersion: v1, spec: {containers: [{name: HERE}]}":                     true,
		"apiVersion: v1, spec: {containers: [{args: [HERE]}]}":                   false,
		"apiVersion: networking.k8s.io/v1, spec: {rules: [{host: HERE}]}":        true,
		"apiVersion: helm.toolkit.fluxcd.io/v2, spec: {interval: HERE}":          true,
		"apiVersion: helm.toolkit.fluxcd.io/v2, spec: {values: {timeout: HERE}}": false,
	} {
		got := false
		for n := range yamledit.FirstRoot("{kind: Any, " + object + "}").Scalars() {
			got = got || strings.Contains(n.Value, "HERE") && isChecked(n)
		}
		if got != want {
			t.Errorf("%s: got %t", object, got)
		}
	}
}

func TestWhyFluxGivesAnotherValue(t *testing.T) {
	for _, c := range []struct{ given, meant, want string }{
		{`1.1`, `"1.10"`, "retypes the string"},
		{`null`, `""`, "retypes the string"},
		{`"a"`, `"a #b"`, `cuts the value at " #"`},
		{`"ab"`, `"a\nb"`, "drops the line feeds"},
		{`8`, `10`, "reads the value otherwise"},
		{`"a"`, `"'a'"`, "changes the text"},
	} {
		if cause, _ := diagnose(yamledit.FirstRoot("${A}"), c.given, c.meant); cause != "Flux "+c.want {
			t.Errorf("%s for %s: got %s", c.given, c.meant, cause)
		}
	}
}

func TestWhereTwoTextsDifferAsYAML(t *testing.T) {
	const entry, patch = "{apiVersion: v1, kind: ConfigMap, data: {patch: %q}}", "{data: {target: {kind: ResourceQuota}, patch: %q}}"
	for _, c := range []struct{ holder, given, meant, want string }{
		{entry, "a: 'x'", "a: x", ""},
		{entry, "a: {b: 1.1, c: 2}", "a: {b: '1.10', c: '2'}", "a.b"},
		{entry, "a: [x, true]", "a: [x, 'true']", "a[1]"},
		{entry, "a: [x]", "a: [x, z]", "a"},
		{entry, "a: x", "plain text", "no YAML"},
		{entry, "a: x\n---\na: x", "a: x", "no YAML"},
		{patch, "a: x\n---\nb: 1", "a: x\n---\nb: '1'", "b"},
		{patch, "spec: {hard: {cpu: 0.5}}", "spec: {hard: {cpu: '0.5'}}", ""},
		{patch, "- {op: add, path: /spec/hard/cpu, value: 0.5}", "- {op: add, path: /spec/hard/cpu, value: '0.5'}", ""},
		{patch, "- {op: add, path: /metadata/name, value: 0.5}", "- {op: add, path: /metadata/name, value: '0.5'}", "[0].value"},
	} {
		got, l := "", linter{Unit: &walk.Unit{}}
		if _, n, isYAML := l.differenceInText(c.given, yamledit.FirstRoot(fmt.Sprintf(c.holder, c.meant)).Get("data", "patch")); !isYAML {
			got = "no YAML"
		} else if n != nil {
			got = n.Path(n.Root())
		}
		if got != c.want {
			t.Errorf("%s for %s: got %q", c.given, c.meant, got)
		}
	}
}

func TestHowAValueIsShown(t *testing.T) {
	long := `"` + strings.Repeat("a", 100)
	for _, c := range []struct {
		value, other string
		isSecret     bool
		want         string
	}{
		{"1.1", `"1.10"`, false, "the number 1.1"},
		{"null", `""`, true, "null"},
		{`"hunter2"`, "1", true, "a secret string"},
		{`["hunter2"]`, "1", true, "a secret list"},
		{`"a\u0026b\\u003c"`, "1", false, `the string "a&b\\u003c"`},
		{long + `b"`, long + `c"`, false, "the string …" + strings.Repeat("a", 30) + `b"`},
		{long + `"`, "1", false, "the string " + long[:60] + "…"},
	} {
		if got := describe(c.value, c.other, c.isSecret); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
