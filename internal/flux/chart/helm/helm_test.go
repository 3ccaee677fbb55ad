package helm_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// chartOf returns a chart with the given pairs of a file's name and its text.
func chartOf(name string, files ...string) helm.Chart {
	c := helm.Chart{Files: map[string][]byte{"Chart.yaml": []byte("{apiVersion: v2, name: " + name + ", version: 1.0.0}")}}
	for i := 0; i < len(files); i += 2 {
		c.Files[files[i]] = []byte(files[i+1])
	}
	return c
}

func open(t *testing.T, release helm.Release) *helm.Renderer {
	t.Helper()
	release.Name, release.Namespace = "web", "apps"
	renderer, err := helm.New(release)
	if err != nil {
		t.Fatal(err)
	}
	return renderer
}

func render(t *testing.T, renderer *helm.Renderer, variant helm.Variant) []helm.Manifest {
	t.Helper()
	manifests, err := renderer.Render(variant)
	if err != nil {
		t.Fatal(err)
	}
	return manifests
}

func TestWhoGaveAValue(t *testing.T) {
	renderer := open(t, helm.Release{
		Chart:   chartOf("web", "values.yaml", "{own: a, file: a, inline: a}"),
		Values:  []byte(`{"inline": "d", "list": ["d"]}`),
		Secrets: []string{"hunter2"},
		ValuesFrom: []helm.ValuesFrom{
			{Text: "{file: b, later: b, inline: b, substituted: hunter2}"},
			{Text: "{later: c}"},
			{Text: "{password: c}", Secret: true},
			{Text: "c", TargetPath: "target"},
		},
	})
	for _, test := range []struct {
		path   string
		origin int
		maySet bool
	}{
		{"own", helm.FromChart, true},
		{"absent", helm.FromChart, true},
		{"inline", helm.FromSpec, true},
		{"list.0", helm.FromSpec, true},
		{"file", 0, true},
		{"later", 1, true},
		{"substituted", 0, false},
		{"password", 2, false},
		{"target", 3, false},
	} {
		path := strings.Split(test.path, ".")
		if origin, maySet := renderer.Origin(path), renderer.MaySet(path); origin != test.origin || maySet != test.maySet {
			t.Errorf("%s has the origin %d, and may be set: %t", test.path, origin, maySet)
		}
	}
}

func TestSettings(t *testing.T) {
	const inline = `{"list":["a"],"map":{"a":"a"}}`
	renderer := open(t, helm.Release{Chart: chartOf("web"), Values: []byte(inline)})
	for _, test := range []struct {
		path    string
		setting helm.Setting
		want    string
	}{
		{"map.b.c", helm.Setting{Text: "1"}, `{"list":["a"],"map":{"a":"a","b":{"c":"1"}}}`},
		{"map.a", helm.Setting{SwitchesOn: true}, `{"list":["a"],"map":{"a":true}}`},
		{"list.0", helm.Setting{Text: "b"}, `{"list":["b"],"map":{"a":"a"}}`},
		{"list.1", helm.Setting{Text: "b"}, inline},
		{"list", helm.Setting{Text: "b", Form: helm.Item}, `{"list":["a","b"],"map":{"a":"a"}}`},
		{"new", helm.Setting{Text: "b", Form: helm.NamedItem}, `{"list":["a"],"map":{"a":"a"},"new":[{"name":"b"}]}`},
	} {
		test.setting.Path = strings.Split(test.path, ".")
		values, err := renderer.Values([]helm.Setting{test.setting})
		if got, _ := json.Marshal(values); err != nil || string(got) != test.want {
			t.Errorf("setting %s gives %s, %v", test.path, got, err)
		}
	}
}

func TestDefault(t *testing.T) {
	c := chartOf("web", "values.yaml", "{a: own, list: [own], db: {overridden: own}}")
	c.Subcharts = []helm.Chart{chartOf("db", "values.yaml", "{a: inner, overridden: inner, global: {g: inner}}")}
	renderer := open(t, helm.Release{Chart: c, Values: []byte(`{"a": "given", "b": "given"}`)})
	for path, want := range map[string]any{
		"a": "own", "b": nil, "list.0": nil, "db.a": "inner", "db.overridden": "own", "global.g": "inner", "other.a": nil,
	} {
		if got := renderer.Default(strings.Split(path, ".")); got != want {
			t.Errorf("the default of %s is %v, want %v", path, got, want)
		}
	}
}

func TestAGuessChangesOnlyWhatIsMadeFromIt(t *testing.T) {
	for expression, want := range map[string]helm.Guess{
		".Values.plain":                   0,
		"randAlphaNum 8":                  helm.Chance,
		"uuidv4":                          helm.Chance,
		"(genCA `a` 1).Cert":              helm.Chance,
		"now | unixEpoch":                 helm.Chance,
		"keys .Values | first":            helm.Chance,
		".Release.Revision":               helm.Chance,
		".Values.password | sha256sum":    helm.SecretValues,
		".Values.pin":                     helm.SecretValues,
		".Values.substituted":             helm.SecretValues,
		".Chart.Version | trunc 7":        helm.VersionSuffix,
		".Values.unread":                  helm.MissingValues,
		".Values.kept":                    helm.KeptVariables,
		"required `needed` .Values.kept":  helm.KeptVariables,
		".Capabilities.KubeVersion.Minor": helm.KubeVersion,
	} {
		c := chartOf("web", "templates/a.yaml", "a: {{ "+expression+" | quote }}\n")
		c.Version = "1.0.0+abc"
		renderer := open(t, helm.Release{
			Chart: c, Values: []byte(`{"plain": "a", "kept": "${A}", "substituted": "hunter3"}`), Secrets: []string{"hunter3"}, KeepsVariables: true,
			ValuesFrom: []helm.ValuesFrom{{Text: "{password: hunter2, pin: 1234}", Secret: true}, {TargetPath: "unread", Absent: true, Unknown: true}},
		})
		first := render(t, renderer, helm.Variant{})[0].Text
		var got helm.Guess
		for guess := helm.Guess(1); guess < helm.AllGuesses; guess <<= 1 {
			if render(t, renderer, helm.Variant{Changes: guess})[0].Text != first {
				got |= guess
			}
		}
		if got != want {
			t.Errorf("%s depends on the guesses %06b, want %06b", expression, got, want)
		}
		if again := render(t, renderer, helm.Variant{})[0].Text; again != first {
			t.Errorf("%s gives %q, and then %q", expression, first, again)
		}
	}
}

func TestAnErrorShowsNoSecret(t *testing.T) {
	for expression, want := range map[string]string{
		"fail `set a host`":              "set a host",
		"fail .Values.password":          "web/templates/a.yaml:1 fails with a message that may hold a secret",
		"fail (b64enc .Values.password)": "web/templates/a.yaml:1 fails with a message that may hold a secret",
	} {
		renderer := open(t, helm.Release{
			Chart: chartOf("web", "templates/a.yaml", "{{ "+expression+" }}"), ValuesFrom: []helm.ValuesFrom{{Text: "password: hunter2", Secret: true}},
		})
		_, err := renderer.Render(helm.Variant{})
		if err == nil || !strings.HasSuffix(renderer.Discreet(err), want) {
			t.Errorf("%s fails with %v, want %q", expression, err, want)
		}
	}
}

func TestWhatTheSchemaRefuses(t *testing.T) {
	const schema = `{"additionalProperties": false, "properties": {"count": {"type": "integer"}, "code": {"pattern": "^a"},
		"either": {"anyOf": [{"type": "string"}, {"properties": {"port": {"type": "integer"}}}]}}}`
	for _, test := range []struct{ inline, secret, want string }{
		{`{"count": 1}`, "", ""},
		{`{"count": "1"}`, "", "count from -2: got string, want integer"},
		{`{"cuont": 1}`, "", "cuont from -2: its schema has no such key"},
		{`{"either": {"port": "a"}}`, "", "either.port from -2: got string, want integer"},
		{`{}`, "code: hunter2", `code from 0: it breaks the rule "pattern" of its schema`},
	} {
		renderer := open(t, helm.Release{
			Chart: chartOf("web", "values.schema.json", schema), Values: []byte(test.inline), ValuesFrom: []helm.ValuesFrom{{Text: test.secret, Secret: true}},
		})
		values, err := renderer.Values(nil)
		if unread := renderer.ReadSchemas(); err != nil || unread != nil {
			t.Fatal(err, unread)
		}
		var refusals []string
		for _, refusal := range renderer.Check(values) {
			refusals = append(refusals, fmt.Sprintf("%s from %d: %s", strings.Join(refusal.Path, "."), refusal.Origin, refusal.Why))
		}
		if got := strings.Join(refusals, ""); got != test.want {
			t.Errorf("%s %s gives %q, want %q", test.inline, test.secret, got, test.want)
		}
	}
}

func TestTheManifestsOfATemplate(t *testing.T) {
	const a, b = "kind: A\nmetadata: {name: a}\n", "kind: B\nmetadata: {name: b}\n"
	for template, want := range map[string]string{
		a + "---\n" + b:                                                 "A B",
		"---\n\n---\n" + a + "---" + b:                                  "A B",
		a + "text: |\n  last":                                           "A(open)",
		a + "up: {{ .Release.Name }}\n":                                 "A",
		"kind: A\nmetadata: {annotations: {helm.sh/hook: test}}\n":      "A(test)",
		a + "{{ if .Release.IsUpgrade }}up: 1\n---\n" + b + "{{ end }}": "A B A(twin)",
		a + "{{ if .Release.IsUpgrade }}{{ fail `an upgrade needs the old password` }}{{ end }}\n": "A",
	} {
		var got []string
		for _, m := range render(t, open(t, helm.Release{Chart: chartOf("web", "templates/a.yaml", template)}), helm.Variant{}) {
			text := yamledit.FirstRoot(m.Text).Get("kind").Text()
			switch {
			case m.IsTwin:
				text += "(twin)"
			case m.EndsOpen:
				text += "(open)"
			case m.Hook != "":
				text += "(" + m.Hook + ")"
			}
			got = append(got, text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %v, want %s", template, got, want)
		}
	}
}

func TestWhichStrategyPostRendersHooks(t *testing.T) {
	const pod = "---\n{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{image: old}]}}\n"
	c := chartOf("web", "templates/a.yaml", fmt.Sprintf(pod+pod, "a", "b, annotations: {helm.sh/hook: pre-install}"))
	var rename helm.PostRenderer
	if err := json.Unmarshal([]byte(`{"images": [{"name": "old", "newName": "new"}]}`), &rename); err != nil {
		t.Fatal(err)
	}
	for strategy, want := range map[string]string{"": "new", "combined": "new", "separate": "new", "nohooks": "old"} {
		manifests := render(t, open(t, helm.Release{Chart: c, PostRenderers: []helm.PostRenderer{rename}, PostRenderStrategy: strategy}), helm.Variant{})
		if len(manifests) != 2 || !strings.Contains(manifests[0].Text, "image: new") || !strings.Contains(manifests[1].Text, "image: "+want) {
			t.Errorf("the strategy %q gives %v", strategy, manifests)
		}
	}
}

func TestOnAndNoAreStringsWhereKustomizeSeesThem(t *testing.T) {
	const object = "---\n{kind: A, metadata: {%s}, data: {a: on, b: No, c: True, d: !!bool true, y: n}}\n"
	const quoted, bare = `{"a":"on","b":"No","c":true,"d":true,"y":"n"}`, `{"a":true,"b":false,"c":true,"d":true,"y":false}`
	c := chartOf("web", "templates/a.yaml", fmt.Sprintf(object+object, "name: a", "name: b, annotations: {helm.sh/hook: pre-install}"))
	for strategy, want := range map[string]string{"": quoted + quoted, "nohooks": quoted + bare} {
		var got []byte
		for _, m := range render(t, open(t, helm.Release{Chart: c, PostRenderStrategy: strategy}), helm.Variant{}) {
			root, err := m.Parse()
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, root.Get("data").JSON()...)
		}
		if string(got) != want {
			t.Errorf("the strategy %q gives %s, want %s", strategy, got, want)
		}
	}
}

func TestAChartForAnotherKubernetes(t *testing.T) {
	c := chartOf("web", "Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: '>=1.33.0'}")
	for version, isRefused := range map[string]bool{"": false, "1.33.0": false, "1.32.0": true} {
		if _, err := helm.New(helm.Release{Chart: c, KubeVersion: version}); errors.Is(err, helm.ErrKubeVersion) != isRefused {
			t.Errorf("the version %q gives %v", version, err)
		}
	}
}
