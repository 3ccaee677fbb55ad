// Package vars gathers variables from files, the environment and flags.
//
// Its diagnostics never quote a value or a line, since either may be secret.
package vars

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Layer is the sources of one origin, such as the config file or the flags.
// Within it, files give way to the environment, and that to inline values.
type Layer struct {
	// Values, unless nil, were read by the caller, and count as a first file.
	Values map[string]transform.Variable
	Files  []File
	// EnvPrefixes select environment variables by name. The empty prefix selects all.
	EnvPrefixes []string
	Inline      map[string]string
}

// File is a file of variables.
type File struct {
	Path   string
	Secret bool
}

// IsEmpty reports whether the layer names no source.
func (l Layer) IsEmpty() bool {
	return l.Values == nil && len(l.Files)+len(l.EnvPrefixes)+len(l.Inline) == 0
}

// Load reads the layers. A later one wins.
func Load(layers []Layer, environ []string, limits transform.Limits) (map[string]transform.Variable, fault.List) {
	variables := map[string]transform.Variable{}
	var faults fault.List
	for _, layer := range layers {
		maps.Copy(variables, layer.Values)
		for _, file := range layer.Files {
			r := reader{File: file, variables: variables, faults: &faults}
			r.read(limits)
		}
		for _, entry := range environ {
			name, value, _ := strings.Cut(entry, "=")
			selects := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
			if placeholder.ValidName(name) && slices.ContainsFunc(layer.EnvPrefixes, selects) {
				variables[name] = transform.Variable{Value: value}
			}
		}
		for name, value := range layer.Inline {
			variables[name] = transform.Variable{Value: value}
		}
	}
	return variables, faults
}

// AddSecrets adds the values of the secret variables to a set.
func AddSecrets(to *secret.Values, variables map[string]transform.Variable) {
	for _, variable := range variables {
		if variable.Secret {
			to.Add(variable.Value)
		}
	}
}

// SecretFields returns the paths of the fields that a secret variable went into.
func SecretFields(changes []transform.Change) (fields []string) {
	for _, change := range changes {
		if change.Secret {
			fields = append(fields, change.Field)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// reader reads one file into variables.
type reader struct {
	File
	variables map[string]transform.Variable
	faults    *fault.List
}

func (r *reader) read(limits transform.Limits) {
	data, ok := tree.ReadFile(r.Path, limits, r.faults)
	if !ok {
		return
	}
	switch text := strings.TrimPrefix(yamledit.Decode(data), "\ufeff"); {
	case kube.IsEncryptedText(text):
		r.faults.Error(fault.In(r.Path), rules.VarsFile, "the file is encrypted with SOPS",
			"pass it decrypted: %s; or leave its variables to Flux with %s",
			advice.Option("secret-vars-file", "<(sops decrypt FILE)"), advice.Option("undefined", "keep"))
	case isDotenv(text):
		r.readDotenv(text)
	default:
		r.readYAML(text, tree.DocumentLimits(limits))
	}
}

func (r *reader) define(name string, variable transform.Variable, at yamledit.Position) {
	if !placeholder.ValidName(name) {
		quoted := fmt.Sprintf("%q", name)
		if r.Secret {
			quoted = "the key" // It may be the stray end of a value.
		}
		r.fail(at, quoted+" is not a variable name, and Flux refuses it too", placeholder.NameAdvice)
		return
	}
	variable.Secret = variable.Secret || r.Secret
	r.variables[name] = variable
}

func (r *reader) fail(at yamledit.Position, message, fix string) {
	r.faults.Error(fault.At(r.Path, at), rules.VarsFile, message, fix)
}

// WithSeal returns options with sealing on if it is the default, they substitute, and they leave nothing to Flux.
func WithSeal(options transform.Options, byDefault bool) transform.Options {
	options.Seal = options.Seal || byDefault && options.Always && options.Undefined != transform.UndefinedKeep
	return options
}

const formats = "a vars file has NAME=value lines, a flat map of NAME: value, or ConfigMap and Secret manifests"

func (r *reader) readYAML(text string, limits yamledit.Limits) {
	for root, err := range yamledit.ParseAll(text, limits) {
		if err != nil {
			r.faults.Syntax(r.Path, err)
			continue
		}
		for _, object := range kube.Objects(root) {
			switch t := kube.TypeOf(object); {
			case t.IsCore("ConfigMap") && t.Complete(), t.IsCore("Secret") && t.Complete():
				r.readManifest(object, t.IsCore("Secret"))
			case object.Get("metadata").Is(yamledit.Mapping), !object.Is(yamledit.Mapping):
				r.fail(object.Position(), "the document holds no variables", formats)
			default:
				r.readMap(object)
			}
		}
	}
}

func (r *reader) readManifest(object *yamledit.Node, isSecret bool) {
	for entry := range kube.Data(object) {
		if entry.Valid {
			r.define(entry.Key.Value, transform.Variable{Value: entry.Value, Secret: isSecret}, entry.Key.Position())
		} else {
			r.fail(entry.Key.Position(), "the value is not a string, or is in a Secret's data and is not base64",
				"quote it, and in a Secret put plain text under stringData")
		}
	}
}

// readMap takes each scalar as it is typed, so 1.10 stays "1.10".
func (r *reader) readMap(mapping *yamledit.Node) {
	for key, value := range mapping.Entries() {
		if value.Kind == yamledit.Scalar {
			r.define(key.Value, transform.Variable{Value: value.Value}, key.Position())
		} else {
			r.fail(key.Position(), "the value is a list or a map, and a variable is text",
				`put it in quotes, as in ZONES: "[a, b]"; it becomes a list where it lands`)
		}
	}
}
