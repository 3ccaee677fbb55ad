package cli_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

var generatorHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}\b`)

func builtObjects(t *testing.T, stream string) []string {
	t.Helper()
	return slices.Sorted(slices.Values(testkit.Objects(t, generatorHash.ReplaceAllString(stream, ""))))
}

// In these scripts, "same DIR FLAG..." checks that Flux builds from `render . FLAG...` at DIR what `build DIR FLAG...`
// gives. "agrees" also lets render refuse and point to build.
func TestRenderAgreesWithBuild(t *testing.T) {
	exitCode := func(ts *testscript.TestScript, args ...string) string {
		if err := ts.Exec("flux-transform", args...); err != nil {
			return strings.TrimPrefix(err.Error(), "exit status ")
		}
		return "0"
	}
	built := func(ts *testscript.TestScript, args ...string) []string {
		ts.Check(ts.Exec("flux-transform", append([]string{"build"}, args...)...))
		return builtObjects(t, ts.ReadFile("stdout"))
	}
	compare := func(mayRefuse bool) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, _ bool, args []string) {
			want := built(ts, args...)
			code := exitCode(ts, append([]string{"render", ".", "-o", "rendered"}, args[1:]...)...)
			if mayRefuse && code == "1" && strings.Contains(ts.ReadFile("stderr"), "`flux-transform build`") {
				return
			}
			if got := built(ts, "rendered/"+args[0]); code != "0" || !slices.Equal(got, want) {
				ts.Fatalf("exit %s, got %s, want %s", code, got, want)
			}
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/mirror", RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"agrees": compare(true), "same": compare(false),
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := exitCode(ts, args[1:]...); got != args[0] {
					ts.Fatalf("got exit %s, want %s", got, args[0])
				}
			},
		},
	})
}

// randomTree returns a base and an overlay, each of which selects or edits the images of one Pod.
func randomTree(random *rand.Rand) map[string]string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	name := func() string {
		return pick("busybox", "docker.io/busybox", "ghcr.io/acme/ui", "quay.io/acme/ui", "ghcr.io/acme/db")
	}
	entry := func() string {
		return fmt.Sprintf("{name: %q, %s}", pick(name(), name(), name(), "ghcr.io/acme/.*", ".*/ui", "(docker.io/)?busybox"),
			pick(`newTag: "7"`, "newName: "+name(), `newTag: "8", newName: `+name(), "digest: sha256:"+strings.Repeat("a", 64)))
	}
	images := []string{name() + ":1", name() + ":2"}
	edits := func() (text string) {
		for _, edit := range []string{
			"images: [" + entry() + ", " + entry() + "]",
			"transformers:\n- |\n  {apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: pin}, imageTag: " + entry() + "}",
			fmt.Sprintf("replacements: [{source: {kind: Pod, fieldPath: %s}, targets: [{select: {kind: Pod}, fieldPaths: [spec.containers.1.image], options: {%s}}]}]",
				"metadata.annotations."+pick("a", "b"), pick(`delimiter: ":", index: 1`, "delimiter: /, index: 0")),
			fmt.Sprintf("patches: [{target: {kind: Pod}, patch: '[{\"op\": %q, \"path\": \"/spec/containers/0/image\", \"value\": %q}]'}]", pick("test", "replace"), images[0]),
		} {
			if random.IntN(3) == 0 {
				text += edit + "\n"
			}
		}
		return text
	}
	return map[string]string{
		"base/pod.yaml": fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: p, annotations: {a: example.org, b: v9}}\n"+
			"spec: {containers: [{name: a, image: %q}, {name: b, image: %q}]}\n", images[0], images[1]),
		"base/kustomization.yaml":    "resources: [pod.yaml]\n" + edits(),
		"overlay/kustomization.yaml": "resources: [../base]\n" + edits(),
	}
}

func TestRenderNeverChangesWhatRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 6))
	outcomes := map[int]int{}
	for range 40 {
		files, input, output := randomTree(random), t.TempDir(), t.TempDir()
		writeTree(t, input, files)
		flag := "--registry=" + []string{"m.test", "m.test:5000/deep"}[random.IntN(2)]
		want, _, code := run("", "build", filepath.Join(input, "overlay"), "--root", input, flag, "--ignore=image-collision")
		if code != 0 {
			continue
		}
		_, messages, code := run("", "render", input, "-o", output, flag, "--ignore=image-collision")
		outcomes[code]++
		if code != 0 {
			if !regexp.MustCompile(`kustomization.yaml:\d+:\d+: .*\[render-differs\]`).MatchString(messages) {
				t.Errorf("%v: %s", files, messages)
			}
			continue
		}
		got := mustRun(t, "", "build", filepath.Join(output, "overlay"), "--root", output)
		if !slices.Equal(builtObjects(t, got), builtObjects(t, want)) {
			t.Errorf("%v %s\n%s\ngot %s\nwant %s", files, flag, messages, got, want)
		}
	}
	if outcomes[0] < 10 || outcomes[1] < 5 {
		t.Errorf("by exit code, the trees are %v; both sorts must be common", outcomes)
	}
}
