package cli_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/remote/git"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
	"github.com/flux-transform/flux-transform/internal/worker"
)

// cachedChart has a gap, «name», for each thing that a render depends on.
const cachedChart = `-- charts/web/Chart.yaml --
{apiVersion: v2, name: web, version: «version», kubeVersion: ">=1.30.0"}
-- charts/web/values.yaml --
{repository: ghcr.io/acme/«default», tag: "1", extra: x}
-- charts/web/other.yaml --
{repository: quay.io/acme/«valuesFile», tag: "1", extra: x}
-- charts/web/values.schema.json --
{"properties": {"tag": {"type": "string", "maxLength": «schema»}}}
-- charts/web/templates/pod.yaml --
apiVersion: v1
kind: Pod
metadata: {name: {{ .Release.Name }}}
spec:
  containers:
    - {name: a, image: "{{ .Values.repository }}:{{ .Values.tag }}"}
    - {name: b, image: "ghcr.io/{{ .Release.Namespace }}/«template»-{{ .Values.extra }}:{{ .Chart.Version | replace "+" "_" }}"}
    - {name: c, image: "ghcr.io/acme/kubectl:{{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has "example.com/v1" }}"}
-- charts/web/charts/db/Chart.yaml --
{apiVersion: v2, name: db, version: 1.0.0}
-- charts/web/charts/db/templates/pod.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: db}, spec: {containers: [{name: c, image: "ghcr.io/acme/«subchart»:1"}]}}
`

const cachedCluster = cachedChart + `-- cluster/all.yaml --
«blank»apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: «name», namespace: flux-system}
spec:
  targetNamespace: «namespace»
  chart: {spec: {chart: web, version: «wanted», valuesFiles: [«valuesFiles»], sourceRef: {kind: HelmRepository, name: charts}}}
  values: {tag: "«tag»"}
  valuesFrom: [{kind: ConfigMap, name: «from»}]
  postRenderers: [{kustomize: {images: [{name: ghcr.io/acme/kubectl, newName: ghcr.io/acme/«renderer»}]}}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: flux-system}, data: {values.yaml: "extra: «extra»"}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec: {group: example.com, names: {kind: Thing}, versions: [{name: «served»}]}
`

// fillings has the choices for each gap.
var fillings = map[string][]string{
	"version": {"1.0.0", "1.1.0"}, "default": {"web", "app"}, "valuesFile": {"web", "app"}, "schema": {"9", "2"}, "template": {"job", "task"},
	"subchart": {"db", "sql"}, "blank": {"", "\n\n"}, "name": {"web", "shop"}, "namespace": {"apps", "prod"}, "wanted": {"1.0.0", "1.x"},
	"valuesFiles": {"", "other.yaml"}, "tag": {"2", "${TAG}", "3.1"}, "from": {"values", "elsewhere"}, "renderer": {"k", "ctl"},
	"extra": {"a", "b"}, "served": {"v1", "v2"}, "variable": {"4", "5"}, "kube": {"1.33.0", "1.34.0", "1.20.0"}, "registry": {"m.test", "n.test"},
	"flag": {"--explain", "--strict-images", "--keep-host", "--skip-image=*/db*"}, "command": {"build --recursive", "images --recursive", "build"},
}

const cachedCommand = "«command» cluster --root . --charts --source charts=charts --var TAG=«variable» --kube-version «kube» --registry «registry» «flag»"

func fill(text string, chosen map[string]int) string {
	for gap, choices := range fillings {
		text = strings.ReplaceAll(text, "«"+gap+"»", choices[chosen[gap]])
	}
	return text
}

// outcome returns all that a run shows. Without a folder it has no cache, since it has no environment.
func outcome(command, cacheDir string) string {
	args := strings.Fields(command)
	if cacheDir != "" {
		args = append(args, "--cache-dir", cacheDir)
	}
	stdout, stderr, code := run("", args...)
	return fmt.Sprintf("%s\n%s\nexit %d", stdout, stderr, code)
}

func TestACachedRunGivesWhatAFreshOneDoes(t *testing.T) {
	random, cache, chosen := rand.New(rand.NewPCG(1, 2)), t.TempDir(), map[string]int{}
	gaps := slices.Sorted(maps.Keys(fillings))
	random.Shuffle(len(gaps), func(i, j int) { gaps[i], gaps[j] = gaps[j], gaps[i] })
	for step, gap := range slices.Concat(gaps[:1], gaps, gaps) {
		before := chosen[gap]
		chosen[gap] = (before + 1 + random.IntN(len(fillings[gap])-1)) % len(fillings[gap])
		t.Chdir(testkit.WriteTree(t, fill(cachedCluster, chosen)))
		command := fill(cachedCommand, chosen)
		if strings.HasPrefix(command, "images") {
			command = strings.TrimSuffix(command, "--explain")
		}
		fresh := outcome(command, "")
		for range 2 {
			if cached := outcome(command, cache); cached != fresh || strings.HasSuffix(fresh, "exit 2") {
				t.Fatalf("step %d changes %s: %s gives\n%s\nand with the cache\n%s", step, gap, command, fresh, cached)
			}
		}
		// A release that fails would hide the edits that follow.
		if !strings.HasSuffix(fresh, "exit 0") || random.IntN(2) == 0 {
			chosen[gap] = before
		}
	}
	if entries := entriesOf(cache); len(entries) < len(gaps)/2 {
		t.Errorf("the cache has only %d entries", len(entries))
	}
}

func entriesOf(cache string) []string {
	entries, _ := filepath.Glob(filepath.Join(cache, "*", "entries", "*", "content"))
	return entries
}

func TestACacheThatIsOfNoUseChangesNothing(t *testing.T) {
	t.Chdir(testkit.WriteTree(t, fill(cachedCluster, nil)))
	command, cache := fill(cachedCommand, nil), filepath.Join(t.TempDir(), "not", "made")
	fresh := outcome(command, "")
	check := func(what, cache string) {
		if got := outcome(command, cache); got != fresh {
			t.Errorf("%s:\n%s\nwant:\n%s", what, got, fresh)
		}
	}
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() { check("side by side", cache) })
	}
	runs.Wait()
	entry := entriesOf(cache)[0]
	whole, _ := os.ReadFile(entry)
	for what, damage := range map[string]func() error{
		"changed": func() error {
			return os.WriteFile(entry, []byte(strings.ReplaceAll(string(whole), "m.test", "x.test")), 0o600)
		},
		"cut short": func() error { return os.Truncate(entry, 9) },
		"deleted":   func() error { return os.Remove(entry) },
	} {
		if err := damage(); err != nil {
			t.Fatal(err)
		}
		check(what, cache)
		if repaired, _ := os.ReadFile(entry); string(repaired) != string(whole) {
			t.Errorf("%s: the entry is not made again", what)
		}
	}
	check("below a file", filepath.Join(entry, "cache"))
}

func TestARemoteSchemaIsPartOfTheKey(t *testing.T) {
	var longest atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"maxLength": %d}`, longest.Load())
	}))
	defer server.Close()
	t.Chdir(testkit.WriteTree(t, fill(strings.Replace(cachedCluster, `"maxLength": «schema»`, `"$ref": "`+server.URL+`/tag.json"`, 1), nil)))
	command, cache := fill(cachedCommand, nil), t.TempDir()
	for _, c := range []struct {
		flag    string
		longest int32
		want    string
	}{{"", 0, "not checked"}, {"--fetch", 9, "exit 0"}, {"--fetch", 0, "refuses values.tag"}, {"--fetch", 9, "exit 0"}, {"", 9, "not checked"}} {
		longest.Store(c.longest)
		if got := outcome(command+" "+c.flag, cache); !strings.Contains(got, c.want) {
			t.Errorf("%+v:\n%s", c, got)
		}
	}
}

func TestAReleaseWithASecretIsNotCached(t *testing.T) {
	const source = "chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts}}}, "
	for name, c := range map[string]struct {
		spec, patch string
		entries     int
	}{
		"none":            {spec: `values: {extra: "${open}"}`, entries: 1},
		"in values":       {spec: `values: {extra: "${long}"}`},
		"short":           {spec: `values: {extra: "${pin}"}`},
		"cut up":          {spec: `values: {extra: "${long:1:3}"}`},
		"in a name":       {spec: `releaseName: "${pin}"`},
		"post-renderer":   {spec: `postRenderers: [{kustomize: {images: [{name: x, newTag: "${pin}"}]}}]`},
		"a Secret":        {spec: `valuesFrom: [{kind: Secret, name: vars, valuesKey: pin, targetPath: extra}]`},
		"in a ConfigMap":  {spec: `valuesFrom: [{kind: ConfigMap, name: values}]`},
		"by a parent":     {spec: `values: {extra: x}`, patch: `{target: {kind: HelmRelease}, patch: "- {op: add, path: /spec/values/extra, value: ${pin}}"}`},
		"parent's values": {spec: `valuesFrom: [{kind: ConfigMap, name: values}]`, patch: `{target: {kind: ConfigMap}, patch: "- {op: add, path: /data/values.yaml, value: 'extra: ${pin}'}"}`},
	} {
		t.Run(name, func(t *testing.T) {
			kustomization := func(name, patch string) string {
				return strings.Replace(kustomizationObject(name, "GitRepository", "flux-system"), "path: app",
					"path: "+name+", patches: ["+patch+"], postBuild: {substitute: {open: x}, substituteFrom: [{kind: Secret, name: vars}]}", 1)
			}
			t.Chdir(testkit.WriteTree(t, fill(cachedChart, nil)+
				"-- cluster/all.yaml --\n{apiVersion: v1, kind: Secret, metadata: {name: vars, namespace: flux-system}, stringData: {pin: abc, long: hunter2}}\n"+
				kustomization("parent", "")+"-- parent/all.yaml --\n"+kustomization("app", c.patch)+"-- app/all.yaml --\n"+releaseObject("web", source+c.spec)+
				"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: flux-system}, data: {values.yaml: 'extra: ${pin}'}}\n"))
			cache := t.TempDir()
			got := outcome("images --recursive cluster --root . --charts --source charts=charts", cache)
			if !strings.Contains(got, "1 HelmRelease rendered") || len(entriesOf(cache)) != c.entries {
				t.Errorf("%d entries, want %d:\n%s", len(entriesOf(cache)), c.entries, got)
			}
		})
	}
}

func TestOnlyAReleaseThatChangedIsRendered(t *testing.T) {
	testkit.Tool(t, "git")
	release := func(name, tag string) string {
		return releaseObject(name, "chart: {spec: {chart: charts/web, sourceRef: {kind: GitRepository, name: flux-system}}}, values: {tag: '"+tag+"'}")
	}
	files := testkit.ReadTree(t, testkit.WriteTree(t, fill(cachedChart, nil)))
	files["cluster/all.yaml"] = release("a", "1") + release("b", "1") + release("c", "1")
	repository := servers.NewGit(t, servers.Options{}).Create("fleet")
	repository.Commit(files)
	t.Chdir(repository.Dir)

	steps := make(chan string, 100)
	host := job.Host{Workers: worker.NewPool(2), Progress: func(step string) func() {
		if name, ok := strings.CutPrefix(step, "rendering HelmRelease flux-system/"); ok {
			steps <- name
		}
		return func() {}
	}}
	defer host.Workers.Close()
	settings := config.Settings{Mode: config.Recursive, Path: []string{"cluster"}, CacheDir: t.TempDir()}
	settings.Charts, settings.Images.Registry = true, "m.test"
	build := func() job.Results {
		return job.Results{job.Run(t.Context(), job.Request{Host: host, Settings: settings})}
	}
	compare := func() job.Results {
		request := diff.Request{Host: host, Repository: git.Runner{Dir: repository.Dir, Environ: servers.GitEnviron()}, Base: "HEAD~"}
		request.Selection = job.Selection{Jobs: []config.Settings{settings}, Config: config.FileName, UsesTargets: true}
		_, results := diff.Run(t.Context(), request)
		return results
	}
	expect := func(what string, results job.Results, want ...string) {
		t.Helper()
		var got []string
		for len(steps) > 0 {
			got = append(got, <-steps)
		}
		if slices.Sort(got); !slices.Equal(got, want) || results.Failed() {
			t.Errorf("%s renders %q, want %q: %v", what, got, want, results[0].Diagnostics)
		}
	}
	change := func(tag string) {
		repository.Commit(map[string]string{"cluster/all.yaml": release("c", "1") + release("b", tag) + release("a", "1")})
	}
	expect("the first build", build(), "a", "b", "c")
	expect("the same build", build())
	change("2")
	expect("a build after a change", build(), "b")
	expect("a diff after those builds", compare())
	change("3")
	expect("a diff after a change", compare(), "b")
}
