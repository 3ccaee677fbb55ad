package transform_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestLibraryStaysLight(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./...").Output()
	if err != nil || !strings.Contains(string(output), "sigs.k8s.io/yaml") {
		t.Fatalf("go list: %v\n%s", err, output)
	}
	for name := range strings.FieldsSeq(string(output)) {
		if strings.Contains(name, "kustomize") || strings.HasPrefix(name, "k8s.io/") || name == "net/http" {
			t.Errorf("the library imports %s", name)
		}
	}
}
