package kustomize

import (
	"errors"
	"path/filepath"
	"strings"
	"sync"

	gnostic "github.com/google/gnostic-models/openapiv2"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/openapi/kubernetesapi"
)

// definitions returns the types in kustomize's built-in schema, which say how a patch merges lists.
// Most of the schema is the API's paths, which kustomize would decode too, to learn what it has in a table already.
func definitions() (spec.Definitions, error) {
	const version = kubernetesapi.DefaultOpenAPI
	encoded := kubernetesapi.OpenAPIMustAsset[version](filepath.Join("kubernetesapi", strings.ReplaceAll(version, ".", "_"), "swagger.pb"))
	var document gnostic.Document
	wanted := document.ProtoReflect().Descriptor().Fields().ByName("definitions").Number()
	for len(encoded) > 0 {
		number, _, length := protowire.ConsumeField(encoded)
		if length < 0 {
			return nil, protowire.ParseError(length)
		}
		if number == wanted {
			var swagger spec.Swagger
			err := proto.Unmarshal(encoded[:length], &document)
			if err == nil {
				_, err = swagger.FromGnostic(&document)
			}
			return swagger.Definitions, err
		}
		encoded = encoded[length:]
	}
	return nil, errors.New("the schema has no definitions")
}

// useDefinitions spares kustomize the loading of its schema, until that is reset.
func useDefinitions() error {
	types, err := definitions()
	if err == nil {
		openapi.AddDefinitions(types)
		openapi.SuppressBuiltInSchemaUse()
	}
	return err
}

// useDefinitionsOnce is for a worker, since kustomize has one schema in each process.
var useDefinitionsOnce = sync.OnceValue(useDefinitions)
