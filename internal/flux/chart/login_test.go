package chart_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func TestPullSecret(t *testing.T) {
	const (
		inMirror = "image: " + mirror + "/web:1"
		own      = "  imagePullSecrets: [{name: own}]\n"
		objects  = "  imagePullSecrets: {{ toJson .Values.imagePullSecrets }}\n"
		names    = "  imagePullSecrets: [{{ range .Values.global.pullSecrets }}{name: {{ . }}}, {{ end }}]\n"
		defaults = "-- values.yaml --\nimagePullSecrets: []\nglobal: {pullSecrets: []}\n"
		hook     = "annotations: {helm.sh/hook: pre-install}"
		account  = "-- templates/a.yaml --\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: robot}\nimagePullSecrets: [{name: own}]\n"
		widget   = "-- templates/w.yaml --\napiVersion: example.test/v1\nkind: Widget\nmetadata: {name: w}\nspec:\n  " + inMirror + "\n"
		crd      = "-- crds/w.yaml --\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.test}\n" +
			"spec: {group: example.test, names: {kind: Widget}, versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {imagePullSecrets: {type: array}}}}}}}]}\n"
		byValue = "value imagePullSecrets: + map[name:login]\n"
		byKind  = "patch Pod/\n"
		byName  = "patch Pod/web\n"
	)
	web, skipped := pod("web", "", inMirror), pod("z", "", "image: quay.io/skipped:1")
	for name, test := range map[string]struct {
		files, spec string
		floats      bool
		// secrets are those of each pod or widget, and warning is a part of the only warning.
		change, secrets, warning string
	}{
		"a list of objects":      {files: web + objects + defaults, change: byValue, secrets: "login"},
		"a list of names":        {files: web + names + defaults, change: "value global.pullSecrets: + login\n", secrets: "login"},
		"one name":               {files: web + "  imagePullSecrets: [{{ with .Values.pullSecret }}{name: {{ . }}}{{ end }}]\n", change: "value pullSecret: login\n", secrets: "login"},
		"a name that is no list": {files: web + "  imagePullSecrets: {{ .Values.pullSecret }}\n-- values.yaml --\npullSecret: ''\n", change: byKind, secrets: "login"},
		"no default":             {files: web + objects, change: byValue, secrets: "login"},
		"the user's list":        {files: web + objects + defaults, spec: "values: {imagePullSecrets: [{name: own}]}", change: byValue, secrets: "own login"},
		"the chart's list":       {files: web + objects + "-- values.yaml --\nimagePullSecrets: [{name: own}]\n", change: byName, secrets: "own login"},
		"with a moved image":     {files: pod("web", "", "image: ghcr.io/web:1") + objects, change: byValue + "image ghcr.io/web: " + mirror + "/web\n", secrets: "login"},
		"it has it":              {files: web + objects, spec: "values: {imagePullSecrets: [{name: login}]}", secrets: "login"},
		"no value":               {files: web, change: byKind, secrets: "login"},
		"a value does more":      {files: web + objects + "  priority: {{ len .Values.imagePullSecrets }}\n" + defaults, change: byKind, secrets: "login"},
		"a value serves another": {files: web + objects + skipped + objects + defaults, change: byName, secrets: "login,"},
		"the schema refuses":     {files: web + objects + "-- values.schema.json --\n" + `{"additionalProperties": false}`, change: byKind, secrets: "login"},
		"its account's":          {files: web + objects + "  serviceAccountName: robot\n" + account + defaults, change: byName, secrets: "own login"},
		"an unseen account": {
			files: web + "    - {name: b, image: quay.io/skipped:1}\n  serviceAccountName: robot\n", change: byKind, secrets: "login", warning: "loses any that its ServiceAccount has",
		},
		"an optional object":     {files: web + objects + defaults, spec: "valuesFrom: [{kind: Secret, name: none, optional: true}]", change: byKind, secrets: "login"},
		"floating":               {files: web + objects + defaults, floats: true, change: byKind, secrets: "login"},
		"floating with its own":  {files: web + own, floats: true, change: byKind, secrets: "login own"},
		"floating, user's list":  {files: web + objects, spec: "values: {imagePullSecrets: [{name: own}]}", floats: true, change: byValue, secrets: "own login"},
		"a name that changes":    {files: strings.Replace(web, "name: web", "name: web-{{ .Release.Revision }}", 1) + skipped, secrets: ",", warning: "could miss the object"},
		"a hook by a value":      {files: pod("web", hook, inMirror) + objects, spec: "postRenderStrategy: nohooks", change: byValue, secrets: "login"},
		"a hook by a patch":      {files: pod("web", hook, inMirror), change: byKind, secrets: "login", warning: "only by a post-renderer"},
		"a hook out of reach":    {files: pod("web", hook, inMirror), spec: "postRenderStrategy: nohooks", warning: "keeps hooks from post-renderers"},
		"a repeated variable":    {files: pod("web", "", inMirror+", env: [{name: A, value: a}, {name: A, value: b}]") + own, change: byName, secrets: "own login"},
		"an image in a variable": {files: pod("web", "", inMirror+", args: [--image="+mirror+"/job:1]"), change: byKind, secrets: "login", warning: "shows who pulls it"},
		"a value tells the program": {
			files:  pod("web", "", inMirror+", args: [{{ with .Values.pullSecret }}--pull-secret={{ . }}, {{ end }}--image="+mirror+"/job:1]"),
			change: "value pullSecret: login\n" + byKind, secrets: "login",
		},
		"a resource by a value": {files: widget + objects, change: byValue, secrets: "login"},
		"a resource by its CRD": {files: widget + crd, change: "patch Widget/w\n", secrets: "login"},
		"a resource's own":      {files: widget + own, change: "patch Widget/w\n", secrets: "own login"},
		"a floating resource":   {files: widget + own, floats: true, secrets: "own", warning: "drop the object's own"},
		"an unknown resource":   {files: widget, warning: "no known schema"},
		"a source": {
			files: "-- templates/s.yaml --\napiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: s}\nspec: {url: 'oci://{{ .Values.registry }}/a'}\n",
			spec:  "values: {registry: ghcr.io}", change: "patch OCIRepository/s\npatch OCIRepository/s\n",
		},
		"an upgrade has its own": {files: web + "{{ if .Release.IsUpgrade }}\n" + own + "{{ end }}\n", change: byKind, secrets: "login"},
		"a secret own name":      {files: web + "  imagePullSecrets: [{name: {{ .Values.user }}}]\n", spec: "valuesFrom: [{kind: Secret, name: user}]", change: byKind, secrets: "login robot"},
		"an object opts out":     {files: pod("web", "annotations: {flux-transform.dev/images: disabled}", inMirror) + objects},
	} {
		t.Run(name, func(t *testing.T) {
			c := load(t, metadata+test.files)
			run := func(text string) (*chart.Result, string) {
				r := request(t, c, text)
				r.Images.PullSecret, r.Images.SkipImage, r.VersionFloats, r.Keeps = "login", []string{"*/skipped"}, test.floats, relocate.ComparableObjects
				r.Images.OCISources, r.Lookup = true, lookup(map[string]string{"user/values.yaml": "user: robot"})
				result, faults := mustRender(t, r)
				return result, messages(faults)
			}
			result, warnings := run(release(test.spec))
			expect(t, "the change", describe(result.Change), test.change)
			if !strings.Contains(warnings, test.warning) || strings.Count(warnings, "\n") != min(1, len(test.warning)) {
				t.Errorf("got the warnings:\n%s\nwant one with %q", warnings, test.warning)
			}
			after, err := rewrite(result.Change, release(test.spec))
			if err != nil {
				t.Fatal(err)
			}
			result, _ = run(after)
			expect(t, "the change of the rewritten release", describe(result.Change), "")
			var secrets []string
			for _, object := range result.Objects {
				if root := yamledit.FirstRoot(object.Text); slices.Contains([]string{"Pod", "Widget"}, kube.TypeOf(root).Kind) {
					secrets = append(secrets, strings.Join(imagescan.SecretNames(root.Get("spec", "imagePullSecrets")), " "))
				}
			}
			expect(t, "the secrets", strings.Join(secrets, ","), test.secrets)
		})
	}
}

// With the real helm and kustomize, each pod of a real chart names the pull secret once.
func TestPullSecretInRealCharts(t *testing.T) {
	root := os.Getenv("FLUX_TRANSFORM_CHARTS")
	if root == "" {
		t.Skip("FLUX_TRANSFORM_CHARTS is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(root, "*", "Chart.yaml"))
	for _, path := range paths {
		dir := filepath.Dir(path)
		c, err := chart.Load(t.Context(), os.DirFS(dir), ".", chart.LoadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		spec, _ := os.ReadFile(filepath.Join("testdata", "real", filepath.Base(dir)+".yaml")) // Another chart has its defaults.
		for _, floats := range []bool{false, true} {
			r := request(t, c, release(string(spec)))
			r.Images.PullSecret, r.VersionFloats = "login", floats
			result, faults := mustRender(t, r)
			t.Logf("%s, floating %t:\n%s%s", dir, floats, describe(result.Change), messages(faults))
			after, err := rewrite(result.Change, release(string(spec)))
			if err != nil {
				t.Fatal(err)
			}
			checkPullSecrets(t, dir, install(t, dir, after))
		}
	}
}

func checkPullSecrets(t *testing.T, dir string, scalars map[string]string) {
	t.Helper()
	pods := 0
	for path := range scalars {
		if pod, isPod := strings.CutSuffix(path, ".containers.0.image"); isPod {
			count := 0
			for other, value := range scalars {
				if strings.HasPrefix(other, pod+".imagePullSecrets.") && value == "string login" {
					count++
				}
			}
			if pods++; count != 1 {
				t.Errorf("%s: %s names the pull secret %d times", dir, pod, count)
			}
		}
	}
	if pods == 0 {
		t.Errorf("%s has no pod", dir)
	}
}
