package transform_test

import (
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/transform"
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

// Another module could not use a field whose type is internal.
func TestPublicFieldsHaveNoInternalTypes(t *testing.T) {
	for _, typ := range []reflect.Type{reflect.TypeFor[transform.Options](), reflect.TypeFor[transform.Diagnostic]()} {
		for _, field := range reflect.VisibleFields(typ) {
			named := field.Type
			if named.Kind() == reflect.Pointer {
				named = named.Elem()
			}
			if field.IsExported() && (named.Kind() == reflect.Func || strings.Contains(named.PkgPath(), "/internal/")) {
				t.Errorf("%s exports %s, of the type %s", typ, field.Name, field.Type)
			}
		}
	}
}
