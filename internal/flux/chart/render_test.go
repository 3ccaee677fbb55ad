package chart_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/transform"
)

// lookup answers by name/key. A name that it lacks is Missing, but for "unknown".
func lookup(texts map[string]string) func(chart.ValuesRef) chart.Values {
	return func(ref chart.ValuesRef) chart.Values {
		if text, found := texts[ref.Name+"/"+ref.Key]; found && ref.Namespace == "apps" {
			return chart.Values{State: chart.Found, Text: text}
		}
		if ref.Name == "unknown" {
			return chart.Values{State: chart.Unknown, Why: "is not in the input", Fix: "add it"}
		}
		return chart.Values{State: chart.Missing}
	}
}

func TestValuesAreComposed(t *testing.T) {
	r := request(t, load(t, metadata+showing("", ".Values")+"-- values.yaml --\n{a: chart, b: chart, c: chart, d: chart, gone: chart}\n"), release(`
valuesFrom:
  - {kind: ConfigMap, name: one}
  - {kind: Secret, name: two, valuesKey: more}
  - {kind: ConfigMap, name: none, optional: true}
  - {kind: ConfigMap, name: one, valuesKey: number, targetPath: "t.list[0]"}
  - {kind: ConfigMap, name: one, valuesKey: quoted, targetPath: t.quoted}
  - {kind: ConfigMap, name: one, valuesKey: commas, targetPath: t.literal, literal: true}
values: {d: spec, gone: null}`))
	r.Lookup = lookup(map[string]string{"one/values.yaml": "{b: one, c: one, d: one}", "two/more": "c: two", "one/number": "3", "one/quoted": `"3"`, "one/commas": "{a,b}"})
	expect(t, "the values", shown(t, r), `{"a":"chart","b":"one","c":"two","d":"spec","t":{"list":[3],"literal":"{a,b}","quoted":"3"}}`)
}

// The expected values are those of Flux's chartutil, where a targetPath wins only through a map that it shares with spec.values.
func TestTargetPathAgainstInlineValues(t *testing.T) {
	c := load(t, metadata+showing("", ".Values"))
	at := func(path string) string {
		return "{kind: ConfigMap, name: v, valuesKey: text, targetPath: " + path + "}"
	}
	for _, test := range []struct{ name, from, values, want string }{
		{"below a shared map", at("a.b"), "{a: {b: spec}}", `{"a":{"b":"path"}}`},
		{"a top-level key", at("a"), "{a: spec}", `{"a":"spec"}`},
		{"after a file with the same parent", "{kind: ConfigMap, name: v}, " + at("a.b"), "{a: {b: spec}}", `{"a":{"b":"spec","file":1}}`},
		{"a second one under one parent", at("a.b") + ", " + at("a.c"), "{a: {b: spec, c: spec}}", `{"a":{"b":"path","c":"spec"}}`},
		{"beside a value", at("a.b") + ", " + at("a.c"), "{a: {d: spec}}", `{"a":{"b":"path","c":"path","d":"spec"}}`},
	} {
		r := request(t, c, release("valuesFrom: ["+test.from+"]\nvalues: "+test.values))
		r.Lookup = lookup(map[string]string{"v/text": "path", "v/values.yaml": "a: {file: 1}"})
		expect(t, test.name, shown(t, r), test.want)
	}
}

func TestReleaseName(t *testing.T) {
	c := load(t, metadata+showing("", "list .Release.Name .Release.Namespace"))
	for spec, want := range map[string]string{
		"":                                      `["web","apps"]`,
		"targetNamespace: shop":                 `["shop-web","shop"]`,
		"targetNamespace: shop\nreleaseName: x": `["x","shop"]`,
		"releaseName: release-name-with-very-long-name-which-is-longer-than-53-characters": `["release-name-with-very-long-name-which-i-788ca0d0d7b0","apps"]`,
	} {
		expect(t, spec, shown(t, request(t, c, release(spec))), want)
	}
}

func TestCapabilities(t *testing.T) {
	const crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec:\n  group: %s\n  names: {kind: Thing}\n  versions: [{name: v1}, {name: v0, served: false}]\n"
	var asked strings.Builder
	for _, name := range []string{"apps/v1/Deployment", "policy/v1beta1", "own.example.com/v1/Thing", "run.example.com/v1", "run.example.com/v0"} {
		fmt.Fprintf(&asked, " (.Capabilities.APIVersions.Has %q)", name)
	}
	c := load(t, metadata+showing("", "list .Capabilities.KubeVersion.Version"+asked.String())+"-- crds/own.yaml --\n"+fmt.Sprintf(crd, "own.example.com"))
	expect(t, "by default", shown(t, request(t, c, header)), `["v`+helm.DefaultKubeVersion+`",true,false,true,false,false]`)
	r := request(t, c, release("install: {crds: Skip}"))
	r.KubeVersion, r.APIVersions = "1.30.2", helm.ServedBy(parse(t, fmt.Sprintf(crd, "run.example.com")).Root)
	expect(t, "as given", shown(t, r), `["v1.30.2",true,false,false,true,false]`)
}

func TestTemplatesSeeNothingOutside(t *testing.T) {
	c := load(t, metadata+showing("", `list (lookup "v1" "Secret" "" "") (getHostByName "localhost") (.Files.Get "../other")`))
	expect(t, "the answers", shown(t, request(t, c, header)), `[{},"",""]`)
}

func TestFaults(t *testing.T) {
	const schema = `-- values.schema.json --
{"additionalProperties": false, "properties": {"replicas": {"type": "integer"}, "token": {"pattern": "^x"}, "list": {"$ref": "more.json"}, "db": {"required": ["name"]}}}
-- more.json --
{"items": {"type": "string"}}
`
	for name, test := range map[string]struct{ files, spec, want string }{
		"a value of the spec": {
			schema, "values:\n  list: [a, 1]\n  other: 1",
			"release.yaml:9:15: error: the chart web refuses values.list.1: got number, want string [chart]\n" +
				"release.yaml:10:12: error: the chart web refuses values.other: its schema has no such key [chart]\n",
		},
		"a value of a ConfigMap": {schema, "valuesFrom: [{kind: ConfigMap, name: count}]", "release.yaml:8:16: error: the chart web refuses values.replicas: got string, want integer [chart]\n"},
		"a secret value":         {schema, "valuesFrom: [{kind: Secret, name: token}]", "release.yaml:8:16: error: the chart web refuses values.token: it breaks the rule \"pattern\" of its schema [chart]\n"},
		"a value of a subchart": {
			"-- charts/db/Chart.yaml --\n{name: db, version: 1.0.0}\n-- charts/db/values.schema.json --\n{\"properties\": {\"port\": {\"maximum\": 9}}}\n", "values: {db: {port: 10}}",
			"release.yaml:8:23: error: the chart web refuses values.db.port: maximum: got 10, want 9 [chart]\n",
		},
		"validation is off":            {schema, "install: {disableSchemaValidation: true}\nupgrade: {disableSchemaValidation: true}\nvalues: {other: 1}", ""},
		"unknown values may have it":   {schema, "valuesFrom: [{kind: Secret, name: unknown}]\nvalues: {db: {}}", "release.yaml:8:16: warning: Secret apps/unknown is not in the input, so images that it sets are not seen [value-not-in-git]\n"},
		"a broken schema":              {"-- values.schema.json --\n{\n", "", "release.yaml:1:1: warning: the values are not checked against the schema of the chart web: unexpected EOF [schema]\n"},
		"a missing object":             {"", "valuesFrom: [{kind: Secret, name: none}]", "release.yaml:8:16: error: there is no Secret apps/none with the key values.yaml [chart]\n"},
		"text that is no map":          {"", "valuesFrom: [{kind: Secret, name: text}]", "release.yaml:8:16: error: the chart web refuses values: its text is not a YAML map, or with targetPath, not a value as in `helm --set` [chart]\n"},
		"a required value":             {showing("", `required "set it" .Values.token`), "", "release.yaml:1:1: error: the chart web cannot be rendered: execution error at (web/templates/shown.yaml:4:10): set it [chart]\n"},
		"it is at an unknown path":     {showing("", `required "set it" .Values.token`), "valuesFrom: [{kind: Secret, name: unknown, targetPath: token}]", ""},
		"it may be in unknown values":  {showing("", `required "set it" .Values.token`), "valuesFrom: [{kind: Secret, name: unknown}]", "release.yaml:8:16: warning: Secret apps/unknown is not in the input, and without its values the chart web cannot be rendered: execution error at (web/templates/shown.yaml:4:10): set it [value-not-in-git]\n"},
		"a message made from a secret": {showing("", "fail (upper .Values.token)"), "valuesFrom: [{kind: Secret, name: token}]", "release.yaml:1:1: error: the chart web cannot be rendered: web/templates/shown.yaml:4 fails with a message that may hold a secret [chart]\n"},
		"the environment":              {showing("", `env "HOME"`), "", "release.yaml:1:1: error: the chart web cannot be rendered: parse error at (web/templates/shown.yaml:4): function \"env\" not defined [chart]\n"},
		"no object":                    {"-- templates/x.yaml --\nwords\n", "", "release.yaml:1:1: error: the chart web cannot be rendered: web/templates/x.yaml gives a document that is not an object [chart]\n"},
		"another Kubernetes":           {"-- Chart.yaml --\n{name: web, version: 1.0.0, kubeVersion: <1.20}\n", "", "release.yaml:1:1: error: the chart web cannot be rendered: it needs Kubernetes <1.20, not v" + helm.DefaultKubeVersion + " [chart]\n"},
	} {
		t.Run(name, func(t *testing.T) {
			if !strings.HasPrefix(test.files, "-- Chart.yaml") {
				test.files = metadata + test.files
			}
			r := request(t, load(t, test.files), release(test.spec))
			r.Lookup = lookup(map[string]string{"count/values.yaml": "replicas: two", "token/values.yaml": "token: hunter2", "text/values.yaml": "hunter2"})
			result, faults := chart.Render(t.Context(), pool, r)
			expect(t, "the faults", messages(faults), test.want)
			if isRendered := !strings.Contains(test.want, "error:") && !strings.Contains(test.want, "cannot be rendered"); isRendered != (result != nil) {
				t.Errorf("the result is %v", result)
			}
		})
	}
}

func TestRefusalInTheTextOfValuesFrom(t *testing.T) {
	r := request(t, load(t, metadata+"-- values.schema.json --\n{\"properties\": {\"a\": {\"type\": \"string\"}}}\n"), release("valuesFrom: [{kind: ConfigMap, name: x}]"))
	r.Lookup = func(chart.ValuesRef) chart.Values {
		return chart.Values{State: chart.Found, Text: "a: 1", Locate: func(path []string) transform.Place { return transform.Place{File: path[0] + ".yaml"} }}
	}
	_, faults := chart.Render(t.Context(), pool, r)
	expect(t, "the faults", messages(faults), "a.yaml: error: the chart web refuses values.a: got number, want string [chart]\n")
}

func TestRemoteSchemaComesOnlyFromTheCaller(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the schema was requested") }))
	defer server.Close()
	// The type of the values does not depend on "not", so only their check asks for that document.
	files := source(t, metadata+"-- values.schema.json --\n"+`{"$ref": "`+server.URL+`/s.json", "not": {"$ref": "`+server.URL+`/not.json"}}`)
	render := func(fetch func(context.Context, string) ([]byte, error)) string {
		c, err := chart.Load(t.Context(), files, ".", chart.LoadOptions{FetchSchema: fetch})
		if err != nil {
			t.Fatal(err)
		}
		_, faults := chart.Render(t.Context(), pool, request(t, c, release("values: {a: 1}")))
		return strings.ReplaceAll(messages(faults), "/not.json", "/s.json") // Either may come first.
	}
	const unchecked = "release.yaml:1:1: warning: the values are not checked against the schema of the chart web: "
	expect(t, "without it", render(nil), unchecked+"it refers to "+server.URL+"/s.json [schema]\n")
	expect(t, "with a failure", render(func(context.Context, string) ([]byte, error) { return nil, errors.New("no") }), unchecked+server.URL+"/s.json cannot be fetched: no [schema]\n")
	expect(t, "with it", render(func(_ context.Context, url string) ([]byte, error) {
		return []byte(map[string]string{"s.json": `{"properties": {"a": {"type": "string"}}}`, "not.json": "false"}[path.Base(url)]), nil
	}), "release.yaml:8:15: error: the chart web refuses values.a: got number, want string [chart]\n")
}

func TestLimits(t *testing.T) {
	r := request(t, load(t, metadata+showing("", `repeat 2000000000 "x"`)), header)
	r.Limits.BuildMemory = 256 << 20
	_, faults := chart.Render(t.Context(), pool, r)
	expect(t, "the faults", messages(faults), "release.yaml:1:1: error: the chart web takes too much memory: the limit buildMemory is 268435456 [limit]\n")
}

func TestObjectsMarkWhatChanges(t *testing.T) {
	r := request(t, load(t, metadata+`-- templates/all.yaml --
apiVersion: v1
kind: Pod
metadata:
  name: web-{{ randAlpha 5 | lower }}
  annotations: {time: "{{ now }}", revision: "{{ .Release.Revision }}", sum: "{{ sha1sum .Values.token }}", ca: {{ (genCA "x" 1).Cert | quote }}}
spec:
  containers: [{name: web, image: "{{ .Values.image }}"}]
`), release("valuesFrom: [{kind: Secret, name: token}]\nvalues: {image: ghcr.io/acme/web:1}"))
	r.Lookup, r.Keeps = lookup(map[string]string{"token/values.yaml": "token: hunter2"}), relocate.ComparableObjects
	result, _ := mustRender(t, r)
	again, _ := mustRender(t, r)
	object := result.Objects[0]
	expect(t, "another run", again.Objects[0].Text, object.Text)
	expect(t, "changing", fmt.Sprint(object.Changing), "[/metadata/name /metadata/annotations/time /metadata/annotations/revision /metadata/annotations/ca]")
	expect(t, "secret", fmt.Sprint(object.Secret), "[/metadata/annotations/sum]")
	expect(t, "the image", parse(t, object.Text).Root.Get("spec", "containers").Items()[0].Get("image").Text(), mirror+"/acme/web:1")
}

func TestSloppyYAMLThatHelmTakes(t *testing.T) {
	const template = "-- templates/all.yaml --\n  \n---apiVersion: v1\nkind: Pod\nmetadata: {name: a, labels: {a: b, a: c}}\n" +
		"spec:\n  containers:\n  - name: a\n    image: first:1\n    image: {{ .Values.image }}:1\n---\r\n---\nkind: List\napiVersion: v1\nitems:\n" +
		"- {apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {containers: [{image: '{{ .Values.image }}:2'}]}}\n"
	result, faults := mustRender(t, request(t, load(t, metadata+template), release("values: {image: ghcr.io/a/b}")))
	var listed []string
	for _, image := range result.Images {
		listed = append(listed, image.InObject+" "+image.Mirror)
	}
	expect(t, "the images", fmt.Sprint(listed), "[Pod/a mirror.example.com/a/b:1 Pod/b mirror.example.com/a/b:2]")
	expect(t, "the faults", messages(faults),
		"release.yaml:8:19: error: the chart web repeats the key spec.containers[0].image in Pod/a, so helm-controller fails [duplicate-key]\n")
}
