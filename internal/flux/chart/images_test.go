package chart_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// pod returns the template of a pod with more metadata, and with the fields of its one container.
func pod(name, metadata, container string) string {
	return fmt.Sprintf("-- templates/%s.yaml --\napiVersion: v1\nkind: Pod\nmetadata: {name: %[1]s, %s}\nspec:\n  containers:\n    - {name: main, %s}\n", name, metadata, container)
}

func TestMoves(t *testing.T) {
	const (
		values        = "-- values.yaml --\nimage: {repository: ghcr.io/acme/web, tag: '1'}\nwhole: ghcr.io/acme/whole:2\n"
		image         = `image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"`
		fixed         = `image: "ghcr.io/acme/fixed:3"`
		hook          = "annotations: {helm.sh/hook: pre-install}"
		byValue       = "value image.repository: mirror.example.com/acme/web\n"
		byName        = "image ghcr.io/acme/web: mirror.example.com/acme/web\n"
		upgradeHelper = "-- templates/_later.tpl --\n{{ define \"later\" }}{{ if .Release.IsUpgrade }}yes{{ end }}{{ end }}\n"
		fixedOne      = "image ghcr.io/acme/fixed: mirror.example.com/acme/fixed\n"
	)
	withArgument := func(text string) string { return pod("web", "", image+`, args: ["`+text+`"]`) }
	secret := func(typ, key, text string) string {
		return "-- templates/s.yaml --\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\ntype: " + typ + "\ndata:\n  " + key + ": {{ " + text + " | b64enc }}\n"
	}
	for name, test := range map[string]struct {
		files, spec string
		adjust      func(*chart.Request)
		// warning is a part of the only warning.
		change, warning string
	}{
		"a value of a ConfigMap":       {files: pod("web", "", image), spec: "valuesFrom: [{kind: ConfigMap, name: private}]", change: "value image.repository: mirror.example.com/hidden/app\n"},
		"an optional object is absent": {files: pod("web", "", image), spec: "valuesFrom: [{kind: ConfigMap, name: none, optional: true}]", change: byName},
		"an object is unknown":         {files: pod("web", "", image), spec: "valuesFrom: [{kind: Secret, name: unknown}]", change: byName},
		"a patch and unknown values":   {files: withArgument("--image=quay.io/a/b:1"), spec: "valuesFrom: [{kind: Secret, name: unknown}]", change: byName, warning: "(Secret apps/unknown is not in the input)"},
		"a targetPath would win":       {files: pod("web", "", image), spec: "valuesFrom: [{kind: ConfigMap, name: path, targetPath: image.repository}]", change: byName},
		"a secret repository":          {files: pod("web", "", image), spec: "valuesFrom: [{kind: Secret, name: private}]", warning: "a secret reference in Pod/web is not mirrored"},
		"a secret whole reference":     {files: pod("web", "", `image: "{{ .Values.override | default .Values.whole }}"`), spec: "valuesFrom: [{kind: Secret, name: private}]", warning: "would show a secret"},
		"a secret variable in a ConfigMap": {
			files: pod("web", "", image), spec: "valuesFrom: [{kind: ConfigMap, name: private}]",
			adjust: func(r *chart.Request) { r.Secrets.Add("hidden") }, warning: "would show a secret",
		},
		"a secret that is also a name": {files: pod("web", "", fixed), spec: "valuesFrom: [{kind: Secret, name: user}]", change: fixedOne},
		"a secret beside a reference":  {files: withArgument("--image=quay.io/a/b:1,--key={{ sha1sum .Values.user }}"), spec: "valuesFrom: [{kind: Secret, name: user}]", change: byValue, warning: "would have to quote"},
		"chance beside a reference":    {files: withArgument("--image=quay.io/a/b:1,--key={{ randAlpha 9 }}"), change: byValue, warning: "would have to quote"},
		"a value does more":            {files: withArgument("--length={{ len .Values.image.repository }}"), change: byName},
		"the schema refuses":           {files: pod("web", "", image) + "-- values.schema.json --\n" + `{"properties": {"image": {"properties": {"repository": {"pattern": "^ghcr"}}}}}`, change: byName},
		"the chart refuses":            {files: withArgument(`{{ if not (hasPrefix "ghcr" .Values.image.repository) }}{{ fail "no" }}{{ end }}`), change: byName},
		"a permit that is turned off": {
			files: withArgument(`{{ if not (or .Values.allowImages (hasPrefix "ghcr" .Values.image.repository)) }}{{ fail "set allowImages" }}{{ end }}`),
			spec:  "values: {allowImages: false}", change: byName,
		},
		"a shared registry and a skipped image": {
			files: pod("web", "", `image: "{{ .Values.registry }}/acme/web:1"`) + pod("other", "", `image: "{{ .Values.registry }}/acme/other:1"`), spec: "values: {registry: ghcr.io}",
			adjust: func(r *chart.Request) { r.Images.SkipImage = []string{"*/other"} }, change: byName,
		},
		"an object opts out":     {files: pod("web", "", image) + pod("other", "annotations: {flux-transform.dev/images: disabled}", image), change: "patch Pod/web\n"},
		"a hook by a value":      {files: pod("web", hook, image), spec: "postRenderStrategy: nohooks", change: byValue},
		"a hook by name":         {files: pod("web", hook, fixed), change: fixedOne, warning: "moved only by a post-renderer"},
		"a hook with a strategy": {files: pod("web", hook, fixed), spec: "postRenderStrategy: separate", change: fixedOne},
		"a hook out of reach":    {files: pod("web", hook, fixed), spec: "postRenderStrategy: nohooks", warning: "keeps hooks from post-renderers"},
		"a test that never runs": {files: pod("web", "annotations: {helm.sh/hook: test}", fixed), change: fixedOne},
		"a test that runs":       {files: pod("web", "annotations: {helm.sh/hook: test}", fixed), spec: "test: {enable: true}", change: fixedOne, warning: "moved only by a post-renderer"},
		"only on upgrade":        {files: strings.Replace(pod("web", hook, image), "--\n", "--\n{{ if .Release.IsUpgrade }}\n", 1) + "{{ end }}\n", change: byValue},
		"kustomize would fail":   {files: pod("web", "", fixed) + strings.Replace(pod("web", hook, `image: "mirror.example.com/x:1"`), "web.yaml", "hook.yaml", 1), warning: "would fail"},
		"a whole reference":      {files: pod("web", "", `image: "{{ .Values.whole }}"`), change: "value whole: mirror.example.com/acme/whole:2\n"},
		"no pin in a range":      {files: pod("web", "", `image: "{{ .Values.whole }}"`), adjust: floats, change: "image ghcr.io/acme/whole: mirror.example.com/acme/whole\n"},
		"no tag for a hook":      {files: pod("web", hook, `image: "{{ .Values.whole }}"`), adjust: floats, change: "image ghcr.io/acme/whole: mirror.example.com/acme/whole\n", warning: "moved only by a post-renderer"},
		"no patch in a range":    {files: withArgument("--image=quay.io/a/b:1"), adjust: floats, change: byValue, warning: "Flux may run another version"},
		"no tag in a range":      {files: withArgument("--image={{ .Values.whole }}"), adjust: floats, change: byValue, warning: "Flux may run another version"},
		"the user's own tag in a range": {
			files: withArgument("--image={{ .Values.whole }}"), spec: "values: {whole: 'quay.io/a/b:1'}", adjust: floats, change: byValue + "value whole: mirror.example.com/a/b:1\n",
		},
		"the version of Kubernetes beside a reference": {files: withArgument("--image=quay.io/a/b:1,--for={{ .Capabilities.KubeVersion.Minor }}"), change: byValue, warning: "would have to quote"},
		"a version of Kubernetes that is given": {
			files: withArgument("--image=quay.io/a/b:1,--for={{ .Capabilities.KubeVersion.Minor }}"), adjust: func(r *chart.Request) { r.KubeVersion = "1.33.0" }, change: byValue + "patch Pod/web\n",
		},
		"a guessed tag is not copied": {
			files:  pod("web", "", `image: "{{ .Values.image.override | default (print "ghcr.io/acme/ctl:" .Capabilities.KubeVersion.Version) }}"`),
			change: "image ghcr.io/acme/ctl: mirror.example.com/acme/ctl\n",
		},
		"a kept variable moves an argument": {
			files: withArgument(`{{ if .Values.debug }}--debug", "{{ end }}--image=quay.io/a/b:1`), spec: "values: {debug: '${DEBUG}'}", adjust: keeps, change: byValue, warning: "would have to quote",
		},
		"a kept variable that the chart requires": {
			files: withArgument(`--image=quay.io/a/b:1", "{{ required "a key" .Values.key }}`), spec: "values: {key: '${KEY}'}", adjust: keeps, change: byValue + "patch Pod/web\n",
		},
		"a kept variable in a name": {
			files: strings.Replace(withArgument("--image=quay.io/a/b:1"), "name: web", "name: '{{ .Release.Name }}'", 1), spec: "releaseName: web-${ENV}", adjust: keeps, change: byValue, warning: "would have to quote",
		},
		"an unknown value beside a reference": {
			files: withArgument("--image=quay.io/a/b:1,--key={{ .Values.key }}"), spec: "valuesFrom: [{kind: Secret, name: unknown, targetPath: key}]", change: byName, warning: "would have to quote",
		},
		"an unknown value elsewhere": {
			files: withArgument(`--image=quay.io/a/b:1", "{{ .Values.key }}`), spec: "valuesFrom: [{kind: Secret, name: unknown, targetPath: key}]", change: byName + "patch Pod/web\n",
		},
		"a container of an upgrade": {
			files:  pod("web", "", image) + `{{ if include "later" . }}    - {name: migrate, ` + fixed + "}\n{{ end }}\n" + upgradeHelper,
			change: byValue + fixedOne,
		},
		"an upgrade moves an argument": {
			files: withArgument(`{{ if include "later" . }}--migrate", "{{ end }}--image=quay.io/a/b:1`) + upgradeHelper, change: byValue, warning: "would have to quote",
		},
		"an upgrade differs elsewhere": {files: withArgument(`--image=quay.io/a/b:1", "--first={{ .Release.IsInstall }}`), change: byValue + "patch Pod/web\n"},
		"a checksum in a label":        {files: pod("web", "labels: {sum: a{{ toYaml .Values | sha1sum }}}", image), change: byValue},
		"a new key in a Secret": {
			files:  pod("web", "", `image: "{{ .Values.image.registry | default "ghcr.io" }}/acme/fixed:3"`) + secret("Opaque", "all", "toYaml .Values.image"),
			spec:   "values: {image: {repository: null}}",
			change: "value image.registry: mirror.example.com\n",
		},
		"the host of a login": {
			files: pod("web", "", `image: "{{ .Values.registry }}/acme/web:1"`) + secret("kubernetes.io/dockerconfigjson", ".dockerconfigjson", `dict "auths" (dict .Values.registry "login") | toJson`),
			spec:  "values: {registry: ghcr.io}", change: byName,
		},
		"a doubtful reference":      {files: withArgument("run quay.io/a/b:1 now"), change: byValue, warning: "inside a script"},
		"a script with a known one": {files: withArgument("run ghcr.io/acme/whole:1 ${NOW}"), change: byValue + "patch Pod/web\n"},
		"a block that ends open": {
			files:   "-- templates/c.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  c: |\n    image: quay.io/a/b:1{{ \"\" -}}\n",
			warning: "would have to quote",
		},
		"an operator chooses": {
			files:   "-- templates/p.yaml --\napiVersion: monitoring.coreos.com/v1\nkind: Prometheus\nmetadata: {name: p}\nspec: {}\n",
			warning: "Prometheus/p of the chart: it names no image",
		},
		"the data of a Secret": {
			files:  "-- templates/s.yaml --\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {c: {{ print \"image: \" .Values.whole | b64enc }}}\n",
			change: "value whole: mirror.example.com/acme/whole:2\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := load(t, metadata+values+test.files)
			run := func(text string) (*chart.Result, string) {
				r := request(t, c, text)
				r.Lookup = lookup(map[string]string{
					"private/values.yaml": "{image: {repository: ghcr.io/hidden/app}, whole: 'ghcr.io/hidden/whole:1'}",
					"path/values.yaml":    "ghcr.io/acme/web", "user/values.yaml": "user: fixed",
				})
				if test.adjust != nil {
					test.adjust(&r)
				}
				result, faults := mustRender(t, r)
				return result, messages(faults)
			}
			result, warnings := run(release(test.spec))
			expect(t, "the change", describe(result.Change), test.change)
			if !strings.Contains(warnings, test.warning) || strings.Count(warnings, "[image-left]") != min(1, len(test.warning)) {
				t.Errorf("the warnings are %q, want %q", warnings, test.warning)
			}
			if all := fmt.Sprint(result, warnings); strings.Contains(name, "secret") && strings.Contains(all, "hidden") {
				t.Errorf("a secret is in %s", all)
			}
			rewritten, err := rewrite(result.Change, release(test.spec))
			if err != nil || strings.Count(rewritten, "${") > strings.Count(test.spec, "${") {
				t.Fatal(err, rewritten)
			}
			again, _ := run(rewritten)
			expect(t, "the second change", describe(again.Change), "")
		})
	}
}

func floats(r *chart.Request) { r.VersionFloats = true }

func keeps(r *chart.Request) { r.KeepsVariables = true }

func TestAGuessedReferenceNamesItsCause(t *testing.T) {
	for _, test := range []struct{ tag, spec, revision, cause string }{
		{tag: ".Capabilities.KubeVersion.Minor", cause: "the version of Kubernetes"},
		{tag: `.Chart.Version | replace "+" "_"`, revision: chart.UnknownRevision, cause: "the suffix that Flux adds"},
		{tag: `.Values.debug | empty | ternary "1" "1-debug"`, spec: "values: {debug: '${DEBUG}'}", cause: "a variable that Flux fills in"},
		{tag: `.Values.tag | default "1"`, spec: "valuesFrom: [{kind: Secret, name: unknown, targetPath: tag}]", cause: "a value of valuesFrom"},
		{tag: ".Chart.AppVersion", spec: "values: {debug: '${DEBUG}'}", revision: chart.UnknownRevision},
	} {
		c, err := chart.Load(t.Context(), source(t, metadata+pod("web", "", "image: 'ghcr.io/acme/web:{{ "+test.tag+" }}'")), ".", chart.LoadOptions{Revision: test.revision})
		if err != nil {
			t.Fatal(err)
		}
		r := request(t, c, release(test.spec))
		r.ListsOnly, r.KeepsVariables = true, strings.Contains(test.spec, "${")
		_, faults := mustRender(t, r)
		if _, cause, _ := strings.Cut(messages(faults), "is a guess, since it depends on "); !strings.HasPrefix(cause, test.cause) || test.cause == "" && len(faults) > 0 {
			t.Errorf("the tag %s gives %q, want the cause %q", test.tag, messages(faults), test.cause)
		}
	}
}

func TestListing(t *testing.T) {
	r := request(t, load(t, metadata+pod("web", "annotations: {helm.sh/hook: pre-install}", `image: "busybox:1", env: [{name: HELPER_IMAGE, value: "quay.io/a/b:2"}]`)), header)
	r.ListsOnly = true
	result, faults := mustRender(t, r)
	var listed strings.Builder
	for _, image := range result.Images {
		fmt.Fprintln(&listed, image.Position(), image.InObject, image.InField, image.Reference, image.Mirror)
	}
	expect(t, "the list", listed.String()+describe(result.Change)+messages(faults), `release.yaml:1:1 Pod/web spec.containers[0].image busybox:1 mirror.example.com/busybox:1
release.yaml:1:1 Pod/web spec.containers[0].env[0].value quay.io/a/b:2 mirror.example.com/a/b:2
`)
	r.ListsOnly = false
	if _, faults = mustRender(t, r); !strings.Contains(messages(faults), "[image-left]") {
		t.Errorf("a run that moves the images of a hook gives %v", faults)
	}
}

func TestApplyToReplacesNothingThatIsInTheWay(t *testing.T) {
	var change chart.Change
	if err := json.Unmarshal([]byte(`{"images": [{"name": "a", "newName": "m.test/a"}]}`), &change.PostRenderer); err != nil {
		t.Fatal(err)
	}
	for release, want := range map[string]string{
		"spec: text":                             "the release has no spec",
		"spec: {postRenderers: text}":            "spec.postRenderers is not a list",
		"spec: {postRenderers: {kustomize: {}}}": "spec.postRenderers is not a list",
	} {
		if err := change.ApplyTo(yamledit.FirstRoot(release)); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %q", release, err, want)
		}
	}
}

func TestApplyToKeepsTheTextAround(t *testing.T) {
	c := load(t, metadata+"-- values.yaml --\nb: {repository: quay.io/a/b}\n"+
		pod("a", "", `image: "{{ .Values.a }}"`)+pod("b", "", `image: "{{ .Values.b.repository }}:1"`)+pod("c", "", `image: "busybox:1"`))
	const renamed = "{kustomize: {images: [{name: busybox, newName: mirror.example.com/busybox}]}}"
	for _, old := range []string{"", "postRenderers: []\n", "postRenderers:\n- kustomize: {}\n"} {
		text := release(old + "values:\n  a: 'ghcr.io/a/a:1' # A comment.\n")
		document := parse(t, text)
		result, _ := mustRender(t, request(t, c, text))
		if err := result.Change.ApplyTo(document.Root); err != nil {
			t.Fatal(err)
		}
		edits, err := document.Edits()
		if err != nil {
			t.Fatal(err)
		}
		after := yamledit.Apply(text, edits)
		if !strings.Contains(after, "    a: 'mirror.example.com/a/a:1' # A comment.\n    b:\n      repository: mirror.example.com/a/b\n") {
			t.Errorf("the values of:\n%s", after)
		}
		entries := parse(t, after).Root.Get("spec", "postRenderers").Items()
		if len(entries) != 1+strings.Count(old, "kustomize") {
			t.Fatalf("the post-renderers of:\n%s", after)
		}
		expect(t, "the last post-renderer", string(entries[len(entries)-1].JSON()), string(parse(t, renamed).Root.JSON()))
	}
}
