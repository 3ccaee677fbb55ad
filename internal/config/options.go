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

// Flag is how help shows an option.
type Flag struct {
	Name string
	// Argument names the value. It is empty for a switch.
	Argument string
	Usage    string
}

// Option is one setting under the name that it has as a flag.
type Option struct {
	Group Group
	Flag
}

// Options returns every option, in the order of help. Those that fill a list or a map may be repeated.
func Options() (options []Option) {
	for _, section := range sections {
		for _, flag := range section.flags {
			options = append(options, Option{section.group, flag})
		}
	}
	return options
}

// Groups returns every group, in the order of help.
func Groups() (groups []Group) {
	for _, section := range sections {
		groups = append(groups, section.group)
	}
	return groups
}

var sections = []struct {
	group Group
	flags []Flag
}{
	{VariableOptions, []Flag{
		{"var", "NAME=VALUE", "set a variable"},
		{"vars-file", "FILE", "read variables from dotenv, a flat YAML or JSON map, or ConfigMaps and Secrets"},
		{"secret-vars-file", "FILE", "as --vars-file, and keep the values out of all messages"},
		{"env", "", "take variables from the environment"},
		{"env-prefix", "PREFIX", "take the environment variables whose names start with PREFIX, under their full names"},
		{"always", "", "substitute even if no variables are given, so that defaults apply"},
		{"undefined", "MODE", "what an undefined variable gives: error (default), empty, or keep for Flux"},
		{"schema", "PATH", "type custom resources by a CRD file, or a folder of CRDs or JSON schemas"},
		{"objects", "FILE", "take live values from the output of kubectl get -o yaml"},
	}},
	{RepairOptions, []Flag{
		{"seal", "", "opt objects that still hold ${ or $$ out of Flux's substitution"},
		{"repair-types", "", "quote literal numbers and booleans in string fields"},
	}},
	{ImageOptions, []Flag{
		{"registry", "PREFIX", "pull every image from PREFIX, a host with an optional path"},
		{"mirror", "ORIGIN=PREFIX", "pull the images of one origin from PREFIX"},
		{"library", "", "add library/ to one-part Docker Hub names"},
		{"keep-host", "", "keep the origin's host as a path element"},
		{"skip-image", "GLOB", "leave matching images"},
		{"image-path", "KIND:PATH", "name one more field that holds an image"},
		{"oci-sources", "", "also mirror the oci:// URLs of Flux's sources"},
		{"http-charts", "", "also mirror the charts of HTTP repositories, as OCI charts"},
		{"pull-secret", "NAME", "give this Secret to each pod and source that pulls from the mirror"},
		{"extra-image", "REF", "list, copy and verify one more image, such as one that an operator starts"},
		{"strict", "", "fail unless all that the cluster pulls is in the mirror's list"},
		{"strict-images", "", "fail if an image may have been missed"},
		{"verify-images", "", "fail, before anything is written, if the mirror lacks an image"},
	}},
	{InputOptions, []Flag{
		{"include", "PATTERN", "transform only matching files of a folder, and copy the rest"},
		{"exclude", "PATTERN", "copy matching files of a folder as they are"},
	}},
	{BuildOptions, []Flag{
		{"recursive", "", "follow Flux Kustomizations, and build each with its own variables"},
		{"root", "DIR", "the top of the repository (default: the Git root, else the working directory)"},
		{"kustomization-file", "FILE", "take the path, build fields and postBuild from a Flux Kustomization"},
		{"kustomization-name", "NAME", "choose among several Kustomizations in that file"},
		{"source", "NAME=DIR", "find other Flux sources, or a remote base, in a folder; NAME may be a glob or a URL"},
		{"allow-remote-bases", "", "let kustomize fetch what a kustomization names by URL"},
		{"strict-coverage", "", "fail if a recursive run does not follow everything"},
	}},
	{ClusterOptions, []Flag{
		{"charts", "", "render each HelmRelease, for the types of its values and for its images"},
		{"kube-version", "VERSION", "render charts for this version of Kubernetes"},
		{"api-versions", "GROUP/VERSION", "let charts find an API version in the cluster"},
		{"fetch", "", "get the sources, charts and remote bases that are not on disk from the network"},
		{"cache-dir", "DIR", "keep downloads and rendered Helm releases in this folder (default: in the user's cache folder)"},
	}},
	{RelinkOptions, []Flag{
		{"relink", "KIND/NAME", "point each Kustomization at its built folder in this source"},
		{"relink-path", "PATH", "the path of the output folder within that source (default: its top)"},
	}},
	{ReportOptions, []Flag{
		{"ignore", "RULE[:GLOB]", "accept the warnings and lint's findings of a rule, in all files or in those that match"},
	}},
	{OutputOptions, []Flag{
		{"output", "DIR", "write to a folder, all or nothing, instead of standard output"},
		{"split", "", "write one file for each object"},
		{"allow-empty", "", "accept an output folder without any object"},
	}},
	{LimitOptions, []Flag{
		{"limit", "NAME=N", "change a limit, such as fileBytes=256Mi"},
	}},
}

// OptionNamed returns the option that has a name as a flag.
func OptionNamed(name string) (Option, bool) {
	for _, option := range Options() {
		if option.Name == name {
			return option, true
		}
	}
	return Option{}, false
}

// NeedsInventory reports whether an option is about the list of all that a job pulls, which not every command makes.
func (o Option) NeedsInventory() bool {
	return o.Name == "verify-images" || o.Name == "extra-image" || o.Name == "strict"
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
		if err := a.Option.set(&s, a.Value); err != nil {
			return s, fmt.Errorf("--%s: %w", a.Option.Name, err)
		}
	}
	_, err := transform.New(s.Options)
	return s, err
}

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

// set gives an option a value. Variables go into the last layer, and most other options into the field of their name.
func (o Option) set(s *Settings, text string) error {
	isOn, err := strconv.ParseBool(text)
	if o.Argument == "" && err != nil {
		return fmt.Errorf("%q is not true or false", text)
	}
	switch layer := &s.Layers[len(s.Layers)-1]; o.Name {
	case "var":
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("write it as " + o.Argument)
		}
		layer.Inline[name] = value
		return placeholder.CheckName(name)
	case "vars-file", "secret-vars-file":
		layer.Files = append(layer.Files, vars.File{Path: text, Secret: o.Name == "secret-vars-file"})
	case "env":
		if isOn {
			layer.EnvPrefixes = []string{""}
		}
	case "env-prefix":
		if text == "" {
			return errNoValue
		}
		layer.EnvPrefixes = append(layer.EnvPrefixes, text)
	case "seal":
		s.Seal, s.SealIsSet = isOn, true
	case "recursive":
		if isOn {
			s.Mode = Recursive
		}
	case "limit":
		return setLimit(s, text)
	default:
		return o.setField(o.field(s), text, isOn)
	}
	return nil
}

// setField sets an option's field to text, or for a switch to isOn. A list or a map is added to.
func (o Option) setField(field reflect.Value, text string, isOn bool) error {
	key, value, _ := strings.Cut(text, "=")
	if i := strings.LastIndexByte(text, '='); i >= 0 && strings.Contains(key, "?") { // A URL with a query.
		key, value = text[:i], text[i+1:]
	}
	switch kind := field.Kind(); {
	case kind == reflect.Bool:
		field.SetBool(isOn)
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
