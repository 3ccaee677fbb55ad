//go:build e2e

// Package e2e runs the sidecar against a real API server and Flux's source-, kustomize-
// and helm-controller, all on loopback. `make e2e` installs them and runs it.
package e2e

import (
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const sidecarUser = "system:serviceaccount:flux-system:flux-transform"

// featureGates are those that kustomize-controller needs.
const featureGates = "--feature-gates=ExternalArtifact=true,CancelHealthCheckOnNewRevision=true"

// These last for the whole suite. Each test has a namespace and a sidecar of its own.
var (
	scratch   string
	server    *envtest.Environment
	admin     client.Client
	gitServer *httptest.Server
)

func inScratch(elements ...string) string {
	return filepath.Join(append([]string{scratch}, elements...)...)
}

func tool(name string) string { return filepath.Join(os.Getenv("E2E_TOOLS"), name) }

func TestMain(m *testing.M) {
	s := &suite{}
	defer s.finish()
	if os.Getenv("E2E_TOOLS") == "" {
		s.Fatalf("run this suite with `make e2e`")
	}
	log.SetLogger(logr.Discard())
	var err error
	scratch, err = os.MkdirTemp("", "flux-transform-e2e-")
	check(s, err)
	s.Cleanup(func() { _ = os.RemoveAll(scratch) })
	run(s, "", "go", "build", "-o", scratch+"/", "../../cmd/sidecar", "../../cmd/flux-transform")

	startAPIServer(s)
	apply(s, "", "{apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}")
	apply(s, "flux-system", chart(s, "--set", "allowSecretVariables=true,liveValues.enabled=true"))
	writeKubeconfig(s, "sidecar", envtest.User{Name: sidecarUser})
	startFlux(s)

	git, err := exec.LookPath("git")
	check(s, err)
	gitServer = httptest.NewServer(&cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + inScratch("git"), "GIT_HTTP_EXPORT_ALL=1"},
	})
	s.Cleanup(gitServer.Close)
	s.code = m.Run()
}

func startAPIServer(t tester) {
	check(t, os.WriteFile(inScratch("audit.yaml"), []byte(`
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: Metadata, users: ["`+sidecarUser+`"], verbs: [create, update, patch, delete]}
`), 0o600))
	server = &envtest.Environment{
		BinaryAssetsDirectory: tool(""), ControlPlaneStartTimeout: patience, ErrorIfCRDPathMissing: true, UseExistingCluster: new(false),
		CRDDirectoryPaths: []string{filepath.Join(os.Getenv("E2E_FLUX"), "crds"), "../../charts/flux-transform/crds"},
	}
	server.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("feature-gates", "MutatingAdmissionPolicy=true,ImageVolume=true").Set("runtime-config", "admissionregistration.k8s.io/v1beta1=true").
		Set("audit-policy-file", inScratch("audit.yaml")).Set("audit-log-path", inScratch("audit.log"))
	config, err := server.Start()
	t.Cleanup(func() { _ = server.Stop() })
	check(t, err)
	admin, err = client.New(config, client.Options{})
	check(t, err)
	writeKubeconfig(t, "admin", envtest.User{Name: "flux", Groups: []string{"system:masters"}})
}

func writeKubeconfig(t tester, name string, user envtest.User) {
	added, err := server.AddUser(user, nil)
	check(t, err)
	data, err := added.KubeConfig()
	check(t, err)
	check(t, os.WriteFile(inScratch(name+".kubeconfig"), data, 0o600))
}

func startFlux(t tester) {
	storage := freeAddress(t)
	check(t, os.Mkdir(inScratch("sources"), 0o700))
	for name, flags := range map[string][]string{
		"source-controller":    {"--storage-path=" + inScratch("sources"), "--storage-addr=" + storage, "--storage-adv-addr=" + storage, "--max-retry-delay=2s"},
		"kustomize-controller": {featureGates, "--no-cross-namespace-refs", "--requeue-dependency=1s", "--http-retry=0", "--concurrent=8"},
		"helm-controller":      {"--requeue-dependency=1s", "--max-retry-delay=2s"},
	} {
		start(t, "admin", append([]string{filepath.Join(os.Getenv("E2E_FLUX"), name), "--metrics-addr=0", "--health-addr=0"}, flags...)...)
	}
}

func chart(t tester, flags ...string) string {
	return run(t, "", append([]string{tool("helm"), "template", "flux-transform", "../../charts/flux-transform", "--namespace", "flux-system"}, flags...)...)
}

// tester is what helpers need of a test, or of the suite around the tests.
type tester interface {
	Helper()
	Fatalf(format string, arguments ...any)
	Cleanup(func())
}

type suite struct {
	cleanups []func()
	code     int
}

func (*suite) Helper() {}

func (s *suite) Cleanup(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func (s *suite) Fatalf(format string, arguments ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", arguments...)
	s.code = 1
	s.finish()
}

func (s *suite) finish() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	if cause := recover(); cause != nil {
		panic(cause)
	}
	os.Exit(s.code)
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
