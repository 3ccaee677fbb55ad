package typing_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/flux/chart/typing"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

const (
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  "
	service   = "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n  ports:\n  - "
	custom    = "apiVersion: acme.example/v1\nkind: Thing\nmetadata: {name: a}\nspec:\n  "
)

func TestDecide(t *testing.T) {
	const (
		none, stringByDefault, typedByDefault = hooks.Undecided, hooks.StringByDefault, hooks.TypedByDefault
		stringByRender, typedByRender         = hooks.StringByRender, hooks.TypedByRender
	)
	for name, test := range map[string]struct {
		defaults, schema, template string
		// values are those of a, b and so on. One that ends in ? stays a string without a verdict.
		values string
		want   []hooks.Verdict
	}{
		"a string by default":                           {`a: ""`, "", custom + "a: {{ toYaml .Values.a }}", "12", []hooks.Verdict{stringByDefault}},
		"null for a string":                             {`a: x`, "", custom + "a: {{ toYaml .Values.a }}", "null", []hooks.Verdict{stringByDefault}},
		"a number by default":                           {`a: 1`, "", custom + "a: {{ toYaml .Values.a }}", "12", []hooks.Verdict{typedByDefault}},
		"a version is no number":                        {`a: 1.2`, "", custom + "a: {{ toYaml .Values.a }}", "1.10?", []hooks.Verdict{none}},
		"another spelling of a boolean":                 {`a: true`, "", custom + "a: {{ toYaml .Values.a }}", "no?", []hooks.Verdict{typedByDefault}},
		"no default, and no schema in the way":          {``, "", custom + "a: {{ toYaml .Values.a }}", "12", []hooks.Verdict{none}},
		"a field wants a string":                        {``, "", configMap + "a: {{ toYaml .Values.a }}", "true", []hooks.Verdict{stringByRender}},
		"only one of two goes into that field":          {``, "", service + "{port: {{ toYaml .Values.a }}, name: {{ toYaml .Values.b }}}", "80 81", []hooks.Verdict{none, stringByRender}},
		"a field wants a number after all":              {`a: ""`, "", service + "port: {{ toYaml .Values.a }}", "80", []hooks.Verdict{typedByRender}},
		"digits are no name of a port":                  {`a: http`, "", service + "targetPort: {{ toYaml .Values.a }}", "80", []hooks.Verdict{typedByRender}},
		"an exponent":                                   {`a: 1`, "", configMap + "a: size={{ .Values.a }}", "1000000", []hooks.Verdict{stringByRender}},
		"an exponent in a Secret":                       {``, "", "apiVersion: v1\nkind: Secret\ndata: {a: {{ toString .Values.a | b64enc }}}", "20261229", []hooks.Verdict{stringByRender}},
		"an exponent that is a number":                  {``, "", custom + "a: {{ .Values.a }}", "1000000", []hooks.Verdict{none}},
		"a verb for strings":                            {``, "", configMap + `a: {{ printf "v%s" .Values.a | quote }}`, "12", []hooks.Verdict{stringByRender}},
		"a misprint breaks fromYaml":                    {``, "", custom + `a: {{ printf "a: %s" .Values.a | fromYaml | toJson }}`, "12", []hooks.Verdict{stringByRender}},
		"two misprints break one text":                  {``, "", custom + `a: {{ printf "{a: %s, b: %s}" .Values.a .Values.b | fromYaml | toJson }}`, "12 13", []hooks.Verdict{stringByRender, stringByRender}},
		"a number in one field, an exponent in another": {``, "", service + "{port: {{ toYaml .Values.a }}, name: p{{ .Values.a }}}", "1000000", []hooks.Verdict{none}},
		"a switch hides the chart's own flaw":           {``, "", configMap + "{{ if not .Values.a }}a: 1{{ end }}", "false", []hooks.Verdict{none}},
		"digits that a float lacks":                     {``, "", configMap + "a: id{{ int64 .Values.a }}", "900719925474099301", []hooks.Verdict{stringByRender}},
		"false hides a field, and mends nothing":        {`a: ""`, "", configMap + "{{ with .Values.a }}a: {{ . }}{{ end }}", "false", []hooks.Verdict{hooks.StringThatSwitchesOn}},
		"false is printed either way":                   {`a: ""`, "", configMap + "a: {{ quote .Values.a }}", "false", []hooks.Verdict{stringByDefault}},
		"false is compared as text":                     {`a: "true"`, "", configMap + `a: x{{ eq .Values.a "true" }}`, "false", []hooks.Verdict{stringByDefault}},
		"false and 0 are only switches":                 {`{a: "", b: ""}`, "", configMap + "a: x{{ if .Values.a }}a{{ end }}{{ if .Values.b }}b{{ end }}", "false 0", []hooks.Verdict{typedByRender, typedByRender}},
		"a switch mends no failure":                     {``, "", configMap + `a: x{{ if not .Values.a }}{{ fail "no" }}{{ end }}`, "false", []hooks.Verdict{typedByRender}},
		"nor does one that is also printed":             {`a: true`, "", configMap + `a: x{{ .Values.a }}{{ if not .Values.a }}{{ fail "no" }}{{ end }}`, "false", []hooks.Verdict{typedByRender}},
		"a switch hides another value's flaw":           {`b: true`, "", configMap + "a: x{{ if not .Values.b }}{{ .Values.a }}{{ end }}", "1000000 false", []hooks.Verdict{stringByRender, typedByRender}},
		"the chart's own exponent":                      {`z: 1000000`, "", custom + "{z: x{{ .Values.z }}, a: {{ toYaml .Values.a }}}", "1000000", []hooks.Verdict{none}},
		"the string is no better":                       {``, "", configMap + "a: {{ .Values.a }}", "12", []hooks.Verdict{none}},
		"the string breaks a comparison":                {``, "", configMap + "a: x{{ .Values.a }}{{ gt .Values.a 1.0 }}", "1000000", []hooks.Verdict{none}},
		"the schema refuses the string":                 {`a: ""`, `{"properties": {"a": {"enum": ["", 1]}}}`, custom + "a: 1", "1", []hooks.Verdict{typedByRender}},
		"two must be strings for it to render":          {``, "", configMap + "a: x{{ b64enc .Values.a }}{{ b64enc .Values.b }}{{ .Values.c }}", "1 2 3", []hooks.Verdict{stringByRender, stringByRender, none}},
		"it renders with neither, so by default":        {`a: ""`, "", `{{ fail "no" }}`, "1 2", []hooks.Verdict{stringByDefault, none}},
	} {
		files := map[string][]byte{
			"Chart.yaml": []byte("{apiVersion: v2, name: a, version: 1.0.0}"), "values.yaml": []byte(test.defaults), "templates/a.yaml": []byte(test.template),
		}
		if test.schema != "" {
			files["values.schema.json"] = []byte(test.schema)
		}
		renderer, err := helm.New(helm.Release{Chart: helm.Chart{Files: files}, Name: "a"})
		if err != nil {
			t.Fatal(err)
		}
		renderer.ReadSchemas()
		var values []typing.Value
		for i, word := range strings.Fields(test.values) {
			text, isString := strings.CutSuffix(word, "?")
			values = append(values, typing.Value{OpenValue: hooks.OpenValue{Path: []string{string(rune('a' + i))}, Text: text, IsTyped: !isString}, Origin: helm.FromSpec})
		}
		if got := typing.Decide(renderer, values); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestMisfits(t *testing.T) {
	for text, want := range map[string]string{
		configMap + "{a: 1, b: '1', c: no, d: null, e: 2026-01-01, f: true}": "data.a data.c data.f",
		service + "{port: '80', targetPort: http, nodePort: 1e+04}":          "spec.ports[0].port",
		service + "{port: 80, targetPort: '80'}":                             "spec.ports[0].targetPort",
		"{apiVersion: v1, kind: ResourceQuota, spec: {hard: {cpu: '1'}}}":    "",
		"{apiVersion: acme.example/v1, kind: A, metadata: {name: 1}, a: 1}":  "metadata.name",
	} {
		var got []string
		for _, n := range typing.Misfits(yamledit.FirstRoot(text)) {
			got = append(got, n.Path(nil))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
