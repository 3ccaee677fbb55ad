package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

const gitopsEntry = "kubernetes/flux/cluster"

func copyOfGitops(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(testkit.Corpus(t, "k8s-gitops"))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func fluxKustomizations(t testing.TB, objects []string) []unstructured.Unstructured {
	t.Helper()
	var found []unstructured.Unstructured
	for _, encoded := range objects {
		var object unstructured.Unstructured
		if err := object.UnmarshalJSON([]byte(encoded)); err != nil {
			t.Fatal(err)
		}
		if object.GetKind() == "Kustomization" {
			found = append(found, object)
		}
	}
	return found
}

func pathOf(k unstructured.Unstructured) string {
	path, _, _ := unstructured.NestedString(k.Object, "spec", "path")
	return path
}

func kustomizationFor(t *testing.T, path string) unstructured.Unstructured {
	t.Helper()
	var k unstructured.Unstructured
	k.SetKind("Kustomization")
	if err := unstructured.SetNestedField(k.Object, path, "spec", "path"); err != nil {
		t.Fatal(err)
	}
	return k
}

// buildByFlux takes the steps of kustomize-controller, with its own code, and returns the objects in JSON.
func buildByFlux(t *testing.T, root string, k unstructured.Unstructured) []string {
	t.Helper()
	dir := filepath.Join(root, pathOf(k))
	action, err := fluxkustomize.NewGenerator(root, k).WriteFile(dir, fluxkustomize.WithSaveOriginalKustomization())
	if err != nil {
		t.Fatal(err)
	}
	resources, err := fluxkustomize.SecureBuild(root, dir, false)
	if err != nil {
		t.Fatal(err)
	}
	if err := fluxkustomize.CleanDirectory(dir, action); err != nil {
		t.Fatal(err)
	}
	var objects []string
	for _, resource := range resources.Resources() {
		if _, has, _ := unstructured.NestedMap(k.Object, "spec", "postBuild"); has {
			if _, err := fluxkustomize.SubstituteVariables(t.Context(), nil, k, resource,
				fluxkustomize.SubstituteWithDryRun(true), fluxkustomize.SubstituteWithStrict(true)); err != nil {
				t.Fatal(err)
			}
		}
		encoded, err := resource.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, string(encoded))
	}
	return objects
}

// walkByFlux returns the objects of each Kustomization that a folder leads to, by "namespace/name".
func walkByFlux(t *testing.T, root, entry string) map[string][]string {
	t.Helper()
	built := map[string][]string{}
	for queue := fluxKustomizations(t, buildByFlux(t, root, kustomizationFor(t, entry))); len(queue) > 0; queue = queue[1:] {
		if name := queue[0].GetNamespace() + "/" + queue[0].GetName(); built[name] == nil {
			built[name] = buildByFlux(t, root, queue[0])
			queue = append(queue, fluxKustomizations(t, built[name])...)
		}
	}
	return built
}

func TestRecursiveBuildEqualsFlux(t *testing.T) {
	root, output, relinked := copyOfGitops(t), filepath.Join(t.TempDir(), "out"), filepath.Join(t.TempDir(), "out")
	mustRun(t, "", "build", "--recursive", gitopsEntry, "--root", root, "-o", output)
	mustRun(t, "", "build", "--recursive", gitopsEntry, "--root", root, "-o", relinked, "--relink", "GitRepository/rendered", "--split")
	files, want := testkit.ReadTree(t, output), walkByFlux(t, root, gitopsEntry)
	// Two files for each Kustomization and for the entry folder, and the list.
	if len(want) != 71 || len(files) != 2*(71+1)+1 {
		t.Fatalf("Flux built %d Kustomizations, and we wrote %d files", len(want), len(files))
	}

	applied, count := walkByFlux(t, relinked, "."), 0
	withoutKustomizations := func(objects []string) []string {
		return slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(objects), func(object string) bool {
			return strings.HasPrefix(object, `{"apiVersion":"kustomize.toolkit.fluxcd.io/`)
		})))
	}
	for name, objects := range want {
		count += len(objects)
		if got := testkit.Objects(t, files[name+"/manifests.yaml"]); !slices.Equal(got, objects) {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, objects)
		}
		if len(applied[name]) != len(objects) || !slices.Equal(withoutKustomizations(applied[name]), withoutKustomizations(objects)) {
			t.Errorf("%s, relinked and built by Flux:\ngot  %s\nwant %s", name, applied[name], objects)
		}
	}
	t.Logf("%d objects", count)
}

func TestLintFindsOnlyPlantedFaults(t *testing.T) {
	root := copyOfGitops(t)
	t.Chdir(root)
	const onlyCoverage = "This repository is taken for GitRepository flux-system/flux-system.\n71 Kustomizations built, 0 not followed, 0 failed\n"
	if _, stderr, code := run("", "lint", "--recursive", gitopsEntry); code != 0 || stderr != onlyCoverage {
		t.Fatalf("exit %d on the repository as it is:\n%s", code, stderr)
	}

	const app, configMap = "kubernetes/apps/media/plex/", "\n---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: planted"
	plant := func(name, after, text string) {
		data, err := os.ReadFile(name)
		before, rest, found := strings.Cut(string(data)+"\x00", after)
		if err != nil || !found {
			t.Fatalf("%s: %v, or no %q", name, err, after)
		}
		if err := os.WriteFile(name, []byte(strings.ReplaceAll(before+after+text+rest, "\x00", "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	plant(app+"ks.yaml", "APP: plex\n", "      ID: '0012'\n      TAG: '1.10'\n      TOPIC: 'a #b'\n      PEM: \"a\\nb\"\n      STAR: '*x'\n      WORD: many\n")
	plant(app+"app/helmrelease.yaml", "\n  values:\n", "    planted: \"${TAG}\"\n")
	plant(app+"app/helmrelease.yaml", "\nspec:\n", "  maxHistory: ${WORD}\n")
	plant(app+"app/helmrelease.yaml", "\x00", configMap+`
data:
  id: "${ID}"
  topic: "${TOPIC}"
  pem: ${PEM}
  star: ${STAR}
  typo: ${APPP}
  run.sh: |
    set -e
    cd "${HOME}"
    echo "${parts[@]}"
`)
	plant(app+"app/kustomization.yaml", "\x00", "\nsecretGenerator:\n  - name: planted\n    literals:\n      - app=${APP}\n")

	_, stderr, code := run("", "lint", "--recursive", gitopsEntry)
	findings := map[string]string{
		`planted: "${TAG}"`: `it gives the number 1.1; meant is the string "1.10"`,
		"maxHistory:":       "needs an integer",
		`id: "${ID}"`:       "it gives the number 10",
		"topic:":            "cuts the value",
		"pem:":              "drops the line feeds",
		"star:":             "Flux fails",
		"typo:":             "APPP is not defined",
		`cd "${HOME}"`:      "[unescaped-placeholder]",
		"${parts[@]}":       "cannot parse",
		"app=${APP}":        "[hidden-placeholder]",
	}
	if got := strings.Count("\n"+stderr, "\n"+app); code != 1 || got != len(findings) {
		t.Errorf("exit %d with %d findings:\n%s", code, got, stderr)
	}
	for planted, message := range findings {
		if !slices.ContainsFunc(strings.Split(stderr, "\n"), func(line string) bool {
			return strings.Contains(line, message) && strings.Contains(lineAt(t, line), planted)
		}) {
			t.Errorf("no finding %q on the line with %s:\n%s", message, planted, stderr)
		}
	}
}

// lineAt returns the line that a finding's file:line: points to.
func lineAt(t *testing.T, finding string) string {
	t.Helper()
	parts := strings.SplitN(finding, ":", 3)
	data, err := os.ReadFile(parts[0])
	if err != nil {
		t.Fatal(err)
	}
	number, err := strconv.Atoi(parts[1])
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(data), "\n")[number-1]
}
