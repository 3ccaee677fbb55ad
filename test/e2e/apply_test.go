//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
)

const bot = `apiVersion: v1
kind: Secret
metadata:
  name: bot
stringData:
  chat_id: "${chat_id}"
  password: ${password}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: system:metrics-server
  labels:
    version: ${version}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bot
spec:
  replicas: "${replicas}"
  selector: {matchLabels: {app: bot}}
  template:
    metadata: {labels: {app: bot}}
    spec:
      containers:
        - {name: bot, image: "ghcr.io/acme/bot:${version}", args: ["$${HOME}"]}
`

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestStockFluxRefusesAChatID(t *testing.T) {
	w := newWorld(t)
	secret, _, _ := strings.Cut(bot, "---")
	w.repository(map[string]string{"bot.yaml": secret})
	w.apply(`{kind: Kustomization, metadata: {name: stock}, spec: {interval: 1h, retryInterval: 1s, prune: true, targetNamespace: ` + w.namespace + `,
		sourceRef: {kind: GitRepository, name: source}, postBuild: {substitute: {chat_id: "123456789", password: x}}}}`)
	w.expect("Kustomization/stock", ready, "False .*(expected string|cannot convert int64 to string|unrecognized type: string).*")
	if w.exists("Secret/bot") {
		t.Error("stock Flux has applied the Secret")
	}
}

// encrypted returns a Secret that SOPS has encrypted, and applies the key.
func (w *world) encrypted(name, value string) string {
	key, err := age.GenerateX25519Identity()
	check(w, err)
	w.apply(`{kind: Secret, metadata: {name: sops}, stringData: {key.agekey: "` + key.String() + `"}}`)
	plain := filepath.Join(w.TempDir(), "plain.yaml")
	check(w, os.WriteFile(plain, fmt.Appendf(nil, "apiVersion: v1\nkind: Secret\nmetadata:\n  name: %s\nstringData:\n  value: %s\n", name, value), 0o600))
	return run(w, "", tool("sops"), "--encrypt", "--age", key.Recipient().String(), "--encrypted-regex", "^stringData$", plain)
}

const decrypts = "decryption: {provider: sops, secretRef: {name: sops}}"

func TestTheSidecarAppliesIt(t *testing.T) {
	for _, mode := range []string{"render", "build"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			w.startSidecar()
			w.repository(map[string]string{"app/bot.yaml": bot, "app/encrypted.yaml": w.encrypted("encrypted", "sealed-by-sops")})
			own, theirs := "include: [app]", "path: ./app, targetNamespace: "+w.namespace
			if mode == "build" {
				own, theirs = "build: {"+theirs+"}", "path: ./"
			}
			w.apply(variables("Secret", `chat_id: "123456789", password: `+password) +
				sourceTransform("app", own+`, substitute: {version: "1.10", replicas: "2"}, substituteFrom: [{kind: Secret, name: variables}],
					images: {registry: 10.20.30.40}`) +
				consumer("app", theirs+", "+decrypts+", postBuild: {substitute: {HOME: twice}}"))

			w.expect("Kustomization/app", ready, "True .*main@sha1:[0-9a-f]{40}@sha256:[0-9a-f]{64}")
			w.expect("Kustomization/app", "{.status.lastAppliedOriginRevision}", w.get("GitRepository/source", "{.status.artifact.revision}"))
			w.expect("Secret/bot", "{.data.chat_id} {.data.password}", encoded("123456789")+" "+encoded(password))
			w.expect("Secret/encrypted", "{.data.value}", encoded("sealed-by-sops"))
			w.expect("Role/system:metrics-server", "{.metadata.labels.version}", `1\.10`)
			w.expect("Deployment/bot", "{.spec.replicas} {..image} {..args[0]}", `2 10\.20\.30\.40/acme/bot:1\.10 \$\{HOME\}`)
			w.expect("SourceTransform/app", "{.status.counts.objects} {.status.counts.images} "+ready, "4 1 True Succeeded: .*")
		})
	}
}

func definition(group, kind, plural, version, schema string) string {
	return fmt.Sprintf(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]s.%[1]s}, spec: {
  group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]s},
  versions: [{name: %[4]s, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, %[5]s}}}]}}
`, group, kind, plural, version, schema)
}

func TestCustomResourcesAreTypedByTheCluster(t *testing.T) {
	w := newWorld(t)
	w.startSidecar()
	w.repository(map[string]string{"widget.yaml": `{apiVersion: e2e.example.com/v1, kind: Widget, metadata: {name: one}, spec: {id: ${n}, size: "${n}"}}`})
	w.apply(sourceTransform("app", `substitute: {"n": "12"}, build: {targetNamespace: `+w.namespace+"}") + consumer("app", ""))
	w.expect("SourceTransform/app", ready, "True .*")

	// The CRD comes after the render, and the API server takes only the right types.
	w.apply(definition("e2e.example.com", "Widget", "widgets", "v1", "properties: {spec: {type: object, properties: {id: {type: string}, size: {type: integer}}}}"))
	w.expect("Widget/one", "{.spec}", `\{"id":"12","size":12\}`)
}

func TestFluxMasksASecretOfAMovedKustomization(t *testing.T) {
	w := newWorld(t)
	w.startSidecar()
	w.repository(map[string]string{
		"apps/child.yaml": w.stock("child", "postBuild: {substituteFrom: [{kind: Secret, name: variables}]}"),
		// The API server quotes a label that it refuses.
		"child/a.yaml": strings.Replace(w.configMap("a", "b"), "metadata:\n", "metadata:\n  labels:\n    a: ${password}\n", 1),
	})
	w.apply(variables("Secret", "password: '"+password+"!'") + sourceTransform("apps", "build: {path: apps}, recursive: true") + consumer("apps", ""))
	w.expect("Kustomization/child", "{.spec.sourceRef.kind} "+ready, `ExternalArtifact False .*Invalid value: "\*+".*`)
}
