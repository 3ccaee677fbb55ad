package action_test

import (
	"path"
	"regexp"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// It follows docs/tutorial.md: the example's workflow runs, and Flux's objects lead from its branch to the release.
func TestTheTutorialsWorkflowRendersABranchThatFluxCanFollow(t *testing.T) {
	example := testkit.ReadTree(t, top(t, "examples/fleet"))
	inputs := with{"cache-dir": t.TempDir()}
	for _, input := range regexp.MustCompile(`(?m)^ {10}(\S+): (.*)$`).FindAllStringSubmatch(example[".github/workflows/render.yaml"], -1) {
		inputs[input[1]] = input[2]
	}
	r := newRepository(t)
	r.checkout(r.commit(example)).run(inputs)

	follow := func(kustomization string) string {
		t.Helper()
		wantPhrases(t, kustomization, "name: rendered")
		folder := regexp.MustCompile(`path: (\S+)`).FindStringSubmatch(kustomization)[1]
		return r.git("show", "rendered:"+path.Join(folder, "manifests.yaml"))
	}
	release := follow(follow(example["flux/action.yaml"]))
	wantPhrases(t, release, `tag: "1.20"`, "repository: registry.example.com/library/nginx", "newName: registry.example.com/library/redis")
}
