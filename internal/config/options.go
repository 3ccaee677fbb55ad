package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/transform"
)

// Group is a set of options that a command takes together.
type Group string

// The groups, named as help shows them.
const (
	VariableOptions Group = "Substitution"
	RepairOptions   Group = "Repairs"
	ImageOptions    Group = "Images"
	InputOptions    Group = "Input"
	BuildOptions    Group = "Build"
	RelinkOptions   Group = "Relinking"
	ClusterOptions  Group = "Charts and fetching"
	ReportOptions   Group = "Findings"
	LimitOptions    Group = "Limits"
	OutputOptions   Group = "Output"
)

// Option is one setting under the name that it has as a flag.
type Option struct {
	Group Group
	Name  string
	// Argument names the value in help. It is empty for a switch.
	Argument string
	Usage    string
	// Choices lists the values, if there are only a few.
	Choices []string

	// set is nil for an option that sets the field of its name.
	set func(*Settings, string) error
}

// Options returns every option. Those that fill a list or a map may be repeated.
func Options() []Option { return slices.Clone(options) }

var options = []Option{
	{VariableOptions, "var", "NAME=VALUE", "set a variable", nil, setVariable},
	{VariableOptions, "vars-file", "FILE", "read variables from dotenv, a flat YAML or JSON map, or ConfigMaps and Secrets", nil, addVarsFile(false)},
	{VariableOptions, "secret-vars-file", "FILE", "as --vars-file, and keep the values out of all messages", nil, addVarsFile(true)},
	{VariableOptions, "env", "", "take variables from the environment", nil, setEnv},
	{VariableOptions, "env-prefix", "PREFIX", "take the environment variables whose names start with PREFIX, under their full names", nil, addEnvPrefix},
	{VariableOptions, "always", "", "substitute even if no variables are given, so that defaults apply", nil, nil},
	{
		VariableOptions, "undefined", "MODE", "what an undefined variable gives: error (default), empty, or keep for Flux",
		[]string{"error", "empty", "keep"},
		nil,
	},
	{VariableOptions, "schema", "PATH", "type custom resources by a CRD file, or a folder of CRDs or JSON schemas", nil, nil},
	{VariableOptions, "objects", "FILE", "take live values from the output of kubectl get -o yaml", nil, nil},

	{RepairOptions, "seal", "", "opt objects that still hold ${ or $$ out of Flux's substitution", nil, setSeal},
	{RepairOptions, "repair-types", "", "quote literal numbers and booleans in string fields", nil, nil},

	{ImageOptions, "registry", "PREFIX", "pull every image from PREFIX, a host with an optional path", nil, nil},
	{ImageOptions, "mirror", "ORIGIN=PREFIX", "pull the images of one origin from PREFIX", nil, nil},
	{ImageOptions, "library", "", "add library/ to one-part Docker Hub names", nil, nil},
	{ImageOptions, "keep-host", "", "keep the origin's host as a path element", nil, nil},
	{ImageOptions, "skip-image", "GLOB", "leave matching images", nil, nil},
	{ImageOptions, "image-path", "KIND:PATH", "name one more field that holds an image", nil, nil},
	{ImageOptions, "oci-sources", "", "also mirror the oci:// URLs of Flux's sources", nil, nil},
	{ImageOptions, "strict-images", "", "fail if an image may have been missed", nil, nil},

	{ImageOptions, "verify-images", "", "fail, before anything is written, if the mirror lacks an image", nil, nil},
	{InputOptions, "include", "PATTERN", "transform only matching files of a folder, and copy the rest", nil, nil},
	{InputOptions, "exclude", "PATTERN", "copy matching files of a folder as they are", nil, nil},

	{BuildOptions, "recursive", "", "follow Flux Kustomizations, and build each with its own variables", nil, setRecursive},
	{BuildOptions, "root", "DIR", "the top of the repository (default: the Git root, else the working directory)", nil, nil},
	{BuildOptions, "kustomization-file", "FILE", "take the path, build fields and postBuild from a Flux Kustomization", nil, nil},
	{BuildOptions, "kustomization-name", "NAME", "choose among several Kustomizations in that file", nil, nil},
	{BuildOptions, "source", "NAME=DIR", "find other Flux sources, or a remote base, in a folder; NAME may be a glob or a URL", nil, nil},
	{BuildOptions, "allow-remote-bases", "", "let kustomize fetch what a kustomization names by URL", nil, nil},
	{BuildOptions, "strict-coverage", "", "fail if a recursive run does not follow everything", nil, nil},
	{ClusterOptions, "charts", "", "render each HelmRelease, for the types of its values and for its images", nil, nil},
	{ClusterOptions, "kube-version", "VERSION", "render charts for this version of Kubernetes", nil, nil},
	{ClusterOptions, "api-versions", "GROUP/VERSION", "let charts find an API version in the cluster", nil, nil},
	{ClusterOptions, "fetch", "", "get the sources, charts and remote bases that are not on disk from the network", nil, nil},
	{ClusterOptions, "cache-dir", "DIR", "keep downloads and rendered Helm releases in this folder (default: in the user's cache folder)", nil, nil},
	{ReportOptions, "ignore", "RULE[:GLOB]", "accept the warnings and lint's findings of a rule, in all files or in those that match", nil, nil},
	{RelinkOptions, "relink", "KIND/NAME", "point each Kustomization at its built folder in this source", nil, nil},
	{RelinkOptions, "relink-path", "PATH", "the path of the output folder within that source (default: its top)", nil, nil},

	{LimitOptions, "limit", "NAME=N", "change a limit, such as fileBytes=256Mi", nil, setLimit},

	{OutputOptions, "output", "DIR", "write to a folder, all or nothing, instead of standard output", nil, nil},
	{OutputOptions, "split", "", "write one file for each object", nil, nil},
	{OutputOptions, "allow-empty", "", "accept an output folder without any object", nil, nil},
}

// OptionNamed returns the option that has a name as a flag.
func OptionNamed(name string) (Option, bool) {
	i := slices.IndexFunc(options, func(option Option) bool { return option.Name == name })
	if i < 0 {
		return Option{}, false
	}
	return options[i], true
}

// Assignment is an option with a value that a user gave it.
type Assignment struct {
	Option Option
	Value  string
}

// With returns s with the assignments made. Lists and maps are added to.
func (s Settings) With(assignments []Assignment) (Settings, error) {
	s = s.clone()
	s.Layers = append(s.Layers, vars.Layer{Inline: map[string]string{}})
	for _, a := range assignments {
		set := a.Option.set
		if set == nil {
			set = a.Option.setField
		}
		if err := set(&s, a.Value); err != nil {
			return s, fmt.Errorf("--%s: %w", a.Option.Name, err)
		}
	}
	_, err := transform.New(s.Options)
	return s, err
}

func (s *Settings) ownLayer() *vars.Layer { return &s.Layers[len(s.Layers)-1] }

// errNoValue catches --registry "$UNSET", which would otherwise quietly do nothing.
var errNoValue = errors.New("the value is empty")

// field returns the setting that has an option's name: keep-host is KeepHost. It is the zero Value if there is none.
func (o Option) field(s *Settings) (field reflect.Value) {
	eachField(reflect.ValueOf(s).Elem(), func(candidate reflect.StructField, value reflect.Value) {
		if strings.EqualFold(candidate.Name, strings.ReplaceAll(o.Name, "-", "")) {
			field = value
		}
	})
	return field
}

// Arguments returns the flags that give an option's field the value that it has in s, without the logins in URLs.
func (o Option) Arguments(s Settings) (words []string) {
	switch flag, field := "--"+o.Name, o.field(&s); {
	case !field.IsValid() || field.IsZero():
	case field.Kind() == reflect.Bool:
		words = []string{flag}
	case field.Kind() == reflect.Slice:
		for _, item := range field.Seq2() {
			words = append(words, flag, item.String())
		}
	case field.Kind() == reflect.Map:
		entries, _ := reflect.TypeAssert[map[string]string](field) // All maps are of this type.
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			words = append(words, flag, network.Redact(key)+"="+entries[key])
		}
	default:
		words = []string{flag, field.String()}
	}
	return words
}

// setField sets an option's field. A list or a map is added to.
func (o Option) setField(s *Settings, text string) error {
	field := o.field(s)
	key, value, _ := strings.Cut(text, "=")
	if i := strings.LastIndexByte(text, '='); i >= 0 && strings.Contains(key, "?") { // A URL with a query.
		key, value = text[:i], text[i+1:]
	}
	switch kind := field.Kind(); {
	case kind == reflect.Bool:
		isOn, err := parseSwitch(text)
		field.SetBool(isOn)
		return err
	case kind == reflect.Map && (key == "" || value == ""):
		return errors.New("write it as " + o.Argument)
	case kind == reflect.Map:
		if field.IsNil() {
			field.Set(reflect.MakeMap(field.Type()))
		}
		field.SetMapIndex(reflect.ValueOf(key), reflect.ValueOf(value))
	case text == "":
		return errNoValue
	case kind == reflect.Slice:
		field.Set(reflect.Append(field, reflect.ValueOf(text)))
	default:
		field.SetString(text)
	}
	return nil
}

func parseSwitch(text string) (bool, error) {
	isOn, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("%q is not true or false", text)
	}
	return isOn, nil
}

func setEnv(s *Settings, text string) error {
	isOn, err := parseSwitch(text)
	if isOn {
		s.ownLayer().EnvPrefixes = []string{""}
	}
	return err
}

func addEnvPrefix(s *Settings, prefix string) error {
	if prefix == "" {
		return errNoValue
	}
	s.ownLayer().EnvPrefixes = append(s.ownLayer().EnvPrefixes, prefix)
	return nil
}

func setSeal(s *Settings, text string) (err error) {
	s.SealIsSet = true
	s.Seal, err = parseSwitch(text)
	return err
}

func setRecursive(s *Settings, text string) error {
	isOn, err := parseSwitch(text)
	if isOn {
		s.Mode = Recursive
	}
	return err
}

func setVariable(s *Settings, assignment string) error {
	name, value, ok := strings.Cut(assignment, "=")
	if !ok {
		return errors.New("write it as NAME=VALUE")
	}
	s.ownLayer().Inline[name] = value
	return placeholder.CheckName(name)
}

func addVarsFile(secret bool) func(*Settings, string) error {
	return func(s *Settings, path string) error {
		s.ownLayer().Files = append(s.ownLayer().Files, vars.File{Path: path, Secret: secret})
		return nil
	}
}

func setLimit(s *Settings, assignment string) error {
	name, value, _ := strings.Cut(assignment, "=")
	limits := fieldsOf(reflect.ValueOf(&s.Limits).Elem())
	limit, ok := limits[name]
	if !ok {
		return fmt.Errorf("%q is not a limit; the limits are %s", name, strings.Join(slices.Sorted(maps.Keys(limits)), ", "))
	}
	return setQuantity(limit, value)
}

// setQuantity sets a limit to a number that may have a unit.
func setQuantity(limit reflect.Value, value string) error {
	digits := strings.TrimRight(value, "KMGiB")
	unit := map[string]int64{"": 1, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30}[strings.TrimSuffix(value[len(digits):], "B")]
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || number*unit <= 0 {
		return fmt.Errorf("%q is not a positive number, such as 1000 or 256Mi", value)
	}
	limit.SetInt(number * unit)
	return nil
}
