package transform_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

func withPullSecret(pairs ...string) transform.Options {
	options := with(pairs...)
	options.Images = images.Options{Registry: "m.test", SkipImage: []string{"*/skipped*"}, OCISources: true, HTTPCharts: true, PullSecret: "login"}
	return options
}

const (
	movedImage = `"«ghcr.io→m.test»/a/b:1"`
	containers = "  containers:\n  - {name: a, image: " + movedImage + "}\n"
	gainsLogin = "«→  imagePullSecrets:\n  - name: login\n»"
	inFlow     = "{«→imagePullSecrets: [{name: login}], »containers: [{name: a, image: " + movedImage + "}]}"
)

// widgetCRD defines the kind of custom, with these properties in its spec.
func widgetCRD(properties string) string {
	return "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.test}\n" +
		"spec: {group: example.test, names: {kind: Widget}, versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {" + properties + "}}}}}}]}\n"
}

func TestPullSecret(t *testing.T) {
	const (
		source   = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nspec:\n"
		url      = "  url: oci://«ghcr.io→m.test»/a/b\n"
		release  = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n"
		account  = "---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: robot, namespace: apps}\nimagePullSecrets: [{name: '«${OWN}→own»'}]\n"
		outside  = "  initContainers: [{name: b, image: quay.io/skipped:1}]\n"
		variable = "  - {name: a, image: " + movedImage + ", env: [{name: JOB_IMAGE, value: " + movedImage + "}"
	)
	for name, test := range map[string]struct{ text, rules string }{
		"a pod":             {text: pod + containers + gainsLogin + "  restartPolicy: Never\n"},
		"after its own":     {text: pod + "  imagePullSecrets:\n  - name: own\n«→  - name: login\n»" + containers},
		"once":              {text: pod + "  imagePullSecrets: [{name: login}]\n" + containers},
		"CRLF":              {text: strings.ReplaceAll(pod+containers+gainsLogin, "\n", "\r\n")},
		"JSON":              {text: `{"apiVersion": "v1", "kind": "Pod", "spec": {«→"imagePullSecrets": [{"name": "login"}], »"containers": [{"image": ` + movedImage + "}]}}"},
		"a template":        {text: deployment + "  template: {spec: " + inFlow + "}\n"},
		"an image volume":   {text: pod + "  containers: []\n" + gainsLogin + "  volumes:\n  - image: {reference: " + movedImage + "}\n"},
		"a merge key":       {text: pod + "  <<: {containers: [{image: " + movedImage + "}]}\n" + gainsLogin},
		"in the mirror":     {text: pod + "  containers:\n  - image: m.test/skipped:1\n" + gainsLogin},
		"skipped":           {text: pod + outside},
		"never pulled":      {text: pod + "  containers: [{image: m.test/a:1, imagePullPolicy: Never}]\n"},
		"opted out":         {text: "apiVersion: v1\nkind: Pod\nmetadata: {annotations: {flux-transform.dev/images: disabled}}\nspec: {containers: [{image: m.test/a:1}]}\n"},
		"no list":           {pod + "  imagePullSecrets: own\n" + containers, "pull-secret"},
		"an injected image": {text: "apiVersion: v1\nkind: Pod\nmetadata: {annotations: {sidecar.istio.io/proxyImage: " + movedImage + "}}\nspec:\n  containers: []\n" + gainsLogin},
		"a variable":        {pod + "  containers:\n" + variable + "]}\n" + gainsLogin, "pull-secret"},
		"a program is told": {text: pod + "  containers:\n" + variable + ", {name: JOB_PULL_SECRETS, value: 'a,login'}]}\n" + gainsLogin},
		"a ConfigMap":       {configMap + "  image: " + movedImage + "\n", "pull-secret"},
		"a pod in a text":   {text: configMap + "  pod: |\n    apiVersion: v1\n    kind: Pod\n    spec: " + inFlow + "\n"},
		"values":            {release + "  values: {imagePullSecrets: [], image: " + movedImage + "}\n", "pull-secret"},
		"another Kustomization": {
			"apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nspec:\n  path: other\n  images: [{name: a, newName: «ghcr.io→m.test»/b}]\n" +
				"  patches:\n  - patch: |\n      apiVersion: v1\n      kind: Pod\n      spec: " + inFlow + "\n", "pull-secret",
		},
		"values that say it": {text: release + "  values: {imagePullSecrets: [login], image: " + movedImage + "}\n"},

		"its account's":     {text: pod + containers + "«→  imagePullSecrets:\n  - name: own\n  - name: login\n»  serviceAccountName: robot\n" + account},
		"another account's": {text: pod + containers + gainsLogin + account},
		"an unseen account": {pod + containers + gainsLogin + outside + "  serviceAccountName: robot\n", "account-secrets"},

		"a custom template": {text: custom + "  template: {spec: " + inFlow + "}\n"},
		"no schema":         {custom + containers, "pull-secret"},
		"a list shows it":   {text: custom + "  imagePullSecrets: [own«→, login»]\n  image: " + movedImage + "\n"},
		"a schema":          {text: custom + "  db: {image: " + movedImage + "}\n" + gainsLogin + widgetCRD("imagePullSecrets: {type: array, items: {type: object}}")},
		"one name":          {text: custom + "  image: " + movedImage + "\n«→  imagePullSecret: login\n»" + widgetCRD("imagePullSecret: {type: string}")},
		"one other name":    {custom + "  image: " + movedImage + "\n  imagePullSecret: own\n" + widgetCRD("imagePullSecret: {type: string}"), "pull-secret"},
		"a schema without": {
			custom + "  template: {spec: {containers: [{image: " + movedImage + "}]}}\n" + widgetCRD("template: {properties: {spec: {properties: {containers: {type: array}}}}}"), "pull-secret",
		},

		"a source":             {text: source + "  interval: 1h\n«→  secretRef:\n    name: login\n»" + url},
		"its origin's login":   {text: source + "  interval: 1h\n«  provider: aws\n→»  secretRef:«\n    name: own→\n    name: login»\n" + url},
		"its certificate":      {source + "«  certSecretRef: {name: ca}\n→»  interval: 1h\n«→  secretRef:\n    name: login\n»" + url, "source-login"},
		"a login for a mirror": {text: source + "  url: oci://m.test/a/b\n  secretRef: {name: own}\n"},
		"a source in a mirror": {text: source + "  interval: 1h\n«→  secretRef:\n    name: login\n»  url: oci://m.test/a/b\n"},
		"an HTTP repository": {
			text: "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nspec: {«→secretRef: {name: login}, type: oci, »url: '«https://→oci://m.test/»c.test'}\n",
		},
		"an inline source": {release + "  chart: {kind: OCIRepository, spec: {«→secretRef: {name: login}, »url: 'oci://«ghcr.io→m.test»/a/b'}}\n", "image-left"},
		"a FluxInstance": {text: "apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nspec:\n  distribution:\n    artifact: oci://«ghcr.io→m.test»/a/b:1\n" +
			"«→    artifactPullSecret: login\n    imagePullSecret: login\n»    registry: «ghcr.io→m.test»/fluxcd\n" +
			"  sync:\n    kind: OCIRepository\n    pullSecret: «own→login»\n    ref: v1\n  " + url},
	} {
		t.Run(name, func(t *testing.T) {
			options := withPullSecret("OWN", "own")
			checkMarked(t, options, test.text)
			before, after := marked(test.text)
			if got := rulesOf(run(t, options, before)); got != test.rules {
				t.Errorf("got the rules %q, want %q", got, test.rules)
			}
			checkMarked(t, options, after)
			if options.Images.StrictImages = true; test.rules == "pull-secret" && run(t, options, before).Err() == nil {
				t.Error("StrictImages does not fail")
			}
		})
	}
}

func TestPullSecretInPatches(t *testing.T) {
	const (
		tree     = "-- kustomization.yaml --\nresources: [base.yaml]\npatches: [{path: patch.yaml, target: {name: demo}}]\n-- base.yaml --\n"
		patch    = "-- patch.yaml --\n"
		skipped  = "  containers: [{name: b, image: quay.io/skipped:1}]\n"
		setImage = "- {op: replace, path: /spec/containers/0/image, value: " + movedImage + "}\n"
		template = "  template: {spec: " + inFlow + "}\n"
	)
	for name, test := range map[string]struct{ text, rules string }{
		"its base has it":         {text: pod + containers + gainsLogin + patch + pod + containers},
		"its base lacks it":       {text: pod + skipped + patch + pod + containers + gainsLogin},
		"a list is merged":        {text: pod + containers + gainsLogin + patch + pod + "  imagePullSecrets: [{name: own}]\n"},
		"JSON, its base has it":   {text: pod + containers + gainsLogin + patch + setImage},
		"JSON, its base lacks it": {pod + skipped + patch + setImage, "pull-secret"},
		"JSON sets the list":      {text: pod + containers + gainsLogin + patch + "- {op: add, path: /spec/imagePullSecrets, value: [{name: own}«→, {name: login}»]}\n"},
		"JSON sets another list":  {text: pod + skipped + patch + "- {op: add, path: /spec/imagePullSecrets, value: [{name: own}]}\n"},
		"a list is replaced":      {text: custom + template + patch + custom + "  template: {spec: {imagePullSecrets: [{name: own}«→, {name: login}»]}}\n"},
		"a list would be lost":    {custom + "  size: 1\n" + patch + custom + "  template: {spec: {containers: [{image: " + movedImage + "}]}}\n", "pull-secret"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := rulesOf(checkMarkedTree(t, withPullSecret(), tree+test.text)); got != test.rules {
				t.Errorf("got the rules %q, want %q", got, test.rules)
			}
		})
	}
}

func TestPullSecretName(t *testing.T) {
	options := withPullSecret()
	for _, name := range []string{"Login", "apps/login", "a b", "-a", "a..b", "${A}", "a\n", strings.Repeat("a", 254)} {
		options.Images.PullSecret = name
		if _, err := transform.New(options); err == nil || !strings.Contains(err.Error(), "not the name of a Secret") {
			t.Errorf("%q: got %v", name, err)
		}
	}
	for _, name := range []string{"123", "no", "1e3"} {
		options.Images.PullSecret = name
		checkMarked(t, options, pod+containers+"«→  imagePullSecrets:\n  - name: \""+name+"\"\n»")
	}
}
