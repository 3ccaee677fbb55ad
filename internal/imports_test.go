package internal_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/flux-transform/flux-transform/"

// layers lists folders from the bottom up. A package may import those of its own layer and of the layers below.
var layers = [][]string{
	{
		"internal/yamledit", "internal/placeholder", "internal/stockflux", "internal/kube", "internal/imageref", "internal/imagescan",
		"internal/live", "internal/hooks", "internal/layout", "internal/secret", "internal/worker", "internal/diag/advice", "internal/diag/rules",
		"transform/schema", "transform/images", "api", "internal/memo",
	},
	{"transform"},
	{"internal/diag", "internal/files", "internal/remote"},
	{"internal/config", "internal/krm", "internal/report"},
	{"internal/flux"},
	{"internal/lint/postbuild", "internal/mirror/inventory"},
	{"internal/migrate"},
	{"internal/job"},
	features,
	frontEnds,
	{"cmd"},
}

// No feature imports another, and no front end another.
var (
	features  = []string{"internal/diff", "internal/lint", "internal/mirror", "internal/policy"}
	frontEnds = []string{"internal/cli", "internal/action", "internal/sidecar"}
)

func locate(path string) (layer int, folder string) {
	for i, folders := range layers {
		for _, folder := range folders {
			if strings.HasPrefix(path+"/", module+folder+"/") {
				return i, folder
			}
		}
	}
	return -1, ""
}

func TestImportsRunOneWay(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil || !strings.Contains(string(output), module+"internal/job") {
		t.Fatalf("go list: %v\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		layer, folder := locate(paths[0])
		if layer < 0 && !slices.Contains([]string{"internal", "internal/testkit", "internal/testkit/servers"}, strings.TrimPrefix(paths[0], module)) {
			t.Errorf("%s lies in no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			other, otherFolder := locate(imported)
			isSibling := other == layer && otherFolder != folder && slices.Contains(slices.Concat(features, frontEnds), folder)
			if layer >= 0 && (other > layer || isSibling) {
				t.Errorf("%s imports %s, which is not below it", paths[0], imported)
			}
		}
	}
}
