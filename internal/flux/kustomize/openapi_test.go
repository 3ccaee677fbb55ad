package kustomize

import (
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func TestDefinitionsTellKustomizeAllThatItsSchemaDoes(t *testing.T) {
	t.Cleanup(openapi.ResetOpenAPI)
	knowledge := func() (schema any, scopes map[yaml.TypeMeta][2]bool) {
		scopes = map[yaml.TypeMeta][2]bool{}
		for _, definition := range openapi.Schema().Definitions {
			var kinds []struct{ Group, Version, Kind string }
			if err := definition.Extensions.GetObject("x-kubernetes-group-version-kind", &kinds); err != nil {
				t.Fatal(err)
			}
			for _, k := range kinds {
				kind := yaml.TypeMeta{APIVersion: strings.TrimPrefix(k.Group+"/"+k.Version, "/"), Kind: k.Kind}
				isNamespaced, isKnown := openapi.IsNamespaceScoped(kind)
				scopes[kind] = [2]bool{isNamespaced, isKnown}
			}
		}
		return *openapi.Schema(), scopes
	}
	openapi.ResetOpenAPI()
	wantSchema, wantScopes := knowledge()
	openapi.ResetOpenAPI()
	if err := useDefinitions(); err != nil {
		t.Fatal(err)
	}
	schema, scopes := knowledge()
	if !reflect.DeepEqual(schema, wantSchema) {
		t.Error("the schemas differ")
	}
	if len(scopes) == 0 || !reflect.DeepEqual(scopes, wantScopes) {
		t.Errorf("the scopes are\n%v\nwant\n%v", scopes, wantScopes)
	}
}
