// Command schemagen writes the JSON schema of the config file, from its Go
// types and their comments. Run it at the top of the repository.
//
//	schemagen FILE
package main

import (
	"encoding/json"
	"log"
	"os"
	"reflect"

	"github.com/invopop/jsonschema"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/transform"
)

const (
	module = "github.com/flux-transform/flux-transform"
	id     = "https://raw.githubusercontent.com/flux-transform/flux-transform/main/docs/flux-transform.schema.json"
)

func main() {
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(output string) error {
	reflector := jsonschema.Reflector{ExpandedStruct: true, Mapper: special}
	for _, folder := range []string{"internal/config", "internal/live", "internal/kube", "transform"} {
		if err := reflector.AddGoComments(module, folder); err != nil {
			return err
		}
	}
	schema := reflector.Reflect(&config.Document{})
	schema.ID = id
	for limit := schema.Definitions["Limits"].Properties.Oldest(); limit != nil; limit = limit.Next() {
		limit.Value.Type = ""
		limit.Value.OneOf = []*jsonschema.Schema{{Type: "integer"}, {Type: "string", Pattern: `^[0-9]+([KMG]i)?B?$`}}
	}
	data, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(output, append(data, '\n'), 0o644)
}

// special describes the types that the config file reads more widely or more narrowly than JSON would.
func special(t reflect.Type) *jsonschema.Schema {
	text := &jsonschema.Schema{Type: "string"}
	switch t {
	case reflect.TypeFor[config.Strings](), reflect.TypeFor[[]string]():
		return &jsonschema.Schema{OneOf: []*jsonschema.Schema{text, {Type: "array", Items: text}}}
	case reflect.TypeFor[map[string]string]():
		scalar := &jsonschema.Schema{AnyOf: []*jsonschema.Schema{text, {Type: "number"}, {Type: "boolean"}, {Type: "null"}}}
		return &jsonschema.Schema{Type: "object", AdditionalProperties: scalar}
	case reflect.TypeFor[transform.Undefined]():
		return enum(transform.UndefinedError, transform.UndefinedEmpty, transform.UndefinedKeep)
	case reflect.TypeFor[config.Mode]():
		return enum(config.Modes()...)
	default:
		return nil
	}
}

func enum[T ~string](values ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, value)
	}
	return schema
}
