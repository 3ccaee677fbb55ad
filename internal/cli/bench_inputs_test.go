//go:build linux

package cli_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// application is a typical Deployment, with its number for %[1]d.
const application = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-%[1]d
  namespace: shop
  labels:
    app.kubernetes.io/name: app-%[1]d
    app.kubernetes.io/part-of: shop
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: app-%[1]d
  template:
    metadata:
      labels:
        app.kubernetes.io/name: app-%[1]d
    spec:
      serviceAccountName: app-%[1]d
      containers:
        - name: app
          image: ghcr.io/example/app-%[1]d:1.4.2
          args: [--listen=:8080, --log-format=json]
          env:
            - name: DATABASE_URL
              value: "postgres://db.shop.svc:5432/app"
          ports:
            - containerPort: 8080 # The probe uses it too.
          readinessProbe:
            httpGet:
              path: /healthz
              port: 8080
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
`

// smallApplication has little text for its two placeholders and its image.
const smallApplication = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: a%d
  namespace: default
spec:
  replicas: ${REPLICAS}
  selector: {matchLabels: {app: x}}
  template:
    metadata: {labels: {app: x}}
    spec:
      containers:
        - name: c
          image: nginx:1.25
          env:
            - name: V
              value: "${ENV}"
`

var objectName = regexp.MustCompile(`(?m)^metadata:\n(?:  .*\n)*?  name: \w[\w.:-]*`)

func withPlaceholder(document string) string {
	return objectName.ReplaceAllString(document, "${0}-$${ENV}")
}

// repeated joins count copies of a text, each with its number.
func repeated(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// streamOf repeats documents up to a size, and puts a placeholder in every third.
func streamOf(documents []string, size int) string {
	var stream strings.Builder
	for i := 0; stream.Len() < size; i++ {
		document := documents[i%len(documents)]
		if i%3 == 0 {
			document = withPlaceholder(document)
		}
		stream.WriteString("---\n" + document)
	}
	return stream.String()
}

// corpusObjects returns the corpus's objects without their own placeholders, which each program would read differently.
func corpusObjects(b *testing.B) []string {
	b.Helper()
	var objects []string
	files := testkit.ReadTree(b, testkit.Corpus(b))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for _, source := range yamledit.Split(files[name]) {
			if text := strings.TrimPrefix(source.Text, "---\n"); strings.HasSuffix(name, ".yaml") && objectName.MatchString(text) {
				objects = append(objects, strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "$", "S")+"\n")
			}
		}
	}
	return objects
}

// repositoryOf returns a txtar archive in which the folder cluster holds so many Flux Kustomizations.
func repositoryOf(kustomizations int) string {
	return repeated(`-- cluster/app-%[1]d.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app-%[1]d, namespace: flux-system}
spec:
  path: ./apps/%[1]d
  interval: 1h
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild:
    substitute: {ENV: prod}
-- apps/%[1]d/kustomization.yaml --
resources: [app.yaml]
-- apps/%[1]d/app.yaml --
`+withPlaceholder(application), kustomizations)
}

// fluxKustomization takes a name, a path and the rest of the spec.
const fluxKustomization = `---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec: {path: %s, interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: flux-system}, %s}
`

// A shape returns more of the spec of the Kustomization with a number, and the objects beside it.
type shape func(number int) (spec, beside string)

func grouped(int) (spec, beside string) { return "postBuild: {substitute: {ENV: prod}}", "" }

func dependent(number int) (spec, beside string) {
	if spec, _ = grouped(number); number > 0 {
		spec += fmt.Sprintf(", dependsOn: [{name: app-%d}]", number-1)
	}
	return spec, ""
}

func withConfigMap(number int) (spec, beside string) {
	return fmt.Sprintf("postBuild: {substituteFrom: [{kind: ConfigMap, name: vars-%d}]}", number),
		fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: vars-%d, namespace: flux-system}, data: {ENV: prod}}\n", number)
}

func applicationsOf(count int) string {
	return repeated("-- apps/%[1]d/app.yaml --\n"+withPlaceholder(application), count)
}

// groupsOf returns a repository in which one Kustomization applies each fifty of the others.
func groupsOf(count int, shape shape) string {
	const size = 50
	var archive strings.Builder
	for i := range count {
		if group := fmt.Sprint("group-", i/size); i%size == 0 {
			fmt.Fprintf(&archive, "-- cluster/%s.yaml --\n"+fluxKustomization, group, group, group, "")
		}
		spec, beside := shape(i)
		fmt.Fprintf(&archive, "-- group-%d/%d.yaml --\n"+fluxKustomization+"%s", i/size, i, fmt.Sprint("app-", i), fmt.Sprint("apps/", i), spec, beside)
	}
	return archive.String() + applicationsOf(count)
}

// chainOf returns a repository in which each Kustomization applies the next, and its variables.
func chainOf(count int) string {
	var archive strings.Builder
	parent := "cluster"
	for i := range count {
		spec, beside := withConfigMap(i)
		fmt.Fprintf(&archive, "-- %s/next.yaml --\n"+fluxKustomization+"%s", parent, fmt.Sprint("app-", i), fmt.Sprint("apps/", i), spec, beside)
		parent = fmt.Sprint("apps/", i)
	}
	return archive.String() + applicationsOf(count)
}

// nearMisses returns so many variables, and as many placeholders that misspell one.
func nearMisses(count int) string {
	return "-- vars.env --\n" + repeated("database_host_%d=db\n", count) + "-- in.yaml --\n" +
		repeated("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: app-%[1]d}, data: {host: '${databse_host_%[1]d}'}}\n", count)
}
