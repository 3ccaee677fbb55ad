package internal_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/flux-transform/flux-transform/"

// layers lists folders from the bottom up. A package may import its own folder and the layers below.
// The two small public packages lie beside core, which uses their types.
var layers = [][]string{
	{"internal/core", "transform/schema", "transform/images", "api"},
	{"transform"},
	{"internal/output"},
	{"internal/input"},
	{"internal/flux"},
	{"internal/job"},
	{"internal/cli", "internal/action", "internal/sidecar"},
	{"cmd"},
}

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
	jobLayer, _ := locate(module + "internal/job")
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		layer, folder := locate(paths[0])
		if layer < 0 && !slices.Contains([]string{"internal", "internal/testkit", "internal/testkit/servers"}, strings.TrimPrefix(paths[0], module)) {
			t.Errorf("%s lies in no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			other, otherFolder := locate(imported)
			switch {
			case layer < 0, other < 0, otherFolder == folder:
			case other > layer, other == layer && layer > 0:
				t.Errorf("%s imports %s, which is not below it", paths[0], imported)
			case layer > jobLayer && otherFolder == "internal/flux":
				t.Errorf("%s imports %s; a front end goes through job", paths[0], imported)
			}
		}
	}
}
