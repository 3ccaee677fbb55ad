//go:build linux

package cli_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/testkit"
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
