package walk_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/generate"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
	"github.com/flux-transform/flux-transform/transform/schema"
)

func TestMain(m *testing.M) {
	worker.Serve(kustomize.Task, chart.Task(), generate.Templates.Task)
	os.Exit(m.Run())
}

func kustomization(name, postBuild string) string {
	return fmt.Sprintf("---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s},"+
		" spec: {path: %[1]s, sourceRef: {kind: GitRepository, name: flux-system}, postBuild: {%s}}}\n", name, postBuild)
}

func configMap(name, value string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {v: %q}}\n", name, value)
}

func from(name string) string { return "substituteFrom: [{kind: ConfigMap, name: " + name + "}]" }

// follow returns the output and the messages, and how often each object with an image was transformed.
func follow(t *testing.T, archive string) (output, messages string, transforms int) {
	t.Helper()
	root, pool := testkit.WriteTree(t, archive), worker.NewPool(2)
	defer pool.Close()
	walker := &walk.Walker{Builder: &kustomize.Builder{Workers: pool, Base: root}, Root: root, Dir: "cluster", Recursive: true}
	counter := &schemaCounter{}
	options := transform.Options{Images: images.Options{Registry: "m.test"}}
	hooks.Of(&options).Live = &live.Session{Cluster: counter}
	found := walker.Walk(t.Context(), options)
	for _, u := range found.Units {
		output += string(u.Output.Data)
		messages += fmt.Sprint(u.Faults)
		if u.Result != nil {
			messages += fmt.Sprint(u.Result.Diagnostics)
		}
	}
	return output, strings.ReplaceAll(messages, "[]", ""), int(counter.pods.Load())
}

// schemaCounter is asked for a schema each time that an object is substituted.
type schemaCounter struct {
	live.Cluster
	pods atomic.Int32
}

func (c *schemaCounter) Schemas(t kube.Type) *schema.Catalog {
	if t.Kind == "Pod" {
		c.pods.Add(1)
	}
	return nil
}

func TestAChainOfAnyLengthIsFollowed(t *testing.T) {
	archive := []string{"-- cluster/a.yaml --\n", kustomization("a0", from("c0")), configMap("c0", "passed")}
	for i := range 40 {
		next := strconv.Itoa(i + 1)
		archive = append(archive, fmt.Sprintf("-- a%d/a.yaml --\n", i), kustomization("a"+next, from("c"+next)), configMap("c"+next, "${v}"))
	}
	output, messages, _ := follow(t, strings.Join(archive, "")+"-- a40/a.yaml --\n"+configMap("last", "${v}!"))
	if messages != "" || !strings.Contains(output, `v: "passed!"`) {
		t.Errorf("%s\n%s", messages, output)
	}
}

func TestEachUnitIsTransformedOnceThoughItsVariablesComeLast(t *testing.T) {
	const count = 20
	archive := []string{"-- cluster/a.yaml --\n"}
	for i := range count {
		archive = append(archive, kustomization(fmt.Sprint("a", i), from(fmt.Sprint("c", i))))
	}
	archive = append(archive, configMap(fmt.Sprint("c", count-1), "1"))
	for i := range count {
		archive = append(archive, fmt.Sprintf("-- a%d/a.yaml --\n{apiVersion: v1, kind: Pod, metadata: {name: p%[1]d}, spec: {containers: [{image: \"a.b/c:${v}\"}]}}\n", i),
			configMap(fmt.Sprint("c", i-1), "${v}"))
	}
	output, messages, transforms := follow(t, strings.Join(archive, ""))
	if messages != "" || strings.Count(output, "m.test/c:1") != count || transforms != count {
		t.Errorf("%d transforms: %s\n%s", transforms, messages, output)
	}
}

func TestWhatNeverSettlesIsAnError(t *testing.T) {
	for want, archive := range map[string]string{
		"do not settle": "-- cluster/a.yaml --\n" + kustomization("cluster", `substitute: {v: "${v}x"}`),
		"in a cycle":    "-- cluster/a.yaml --\n" + kustomization("a", "") + "-- a/a.yaml --\n" + strings.Replace(kustomization("a", `substitute: {n: "${n}x"}`), "name: a}", `name: "a${n}"}`, 1),
	} {
		archive = strings.Replace(archive, "postBuild: {}", "postBuild: {substitute: {n: x}}", 1)
		if _, messages, _ := follow(t, archive); !strings.Contains(messages, want) {
			t.Errorf("no %q in %s", want, messages)
		}
	}
}
