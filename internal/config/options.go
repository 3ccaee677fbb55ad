package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/vars"
	"github.com/flux-transform/flux-transform/transform"
)

// Group is a set of options that a command takes together.
type Group string

// The groups, named as help shows them.
const (
	VariableOptions Group = "Variables"
	TypeOptions     Group = "Types"
	ImageOptions    Group = "Images"
	InputOptions    Group = "Input"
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

	set func(*Settings, string) error
}

// Options returns every option. Those that fill a list or a map may be repeated.
func Options() []Option {
	return []Option{
		{VariableOptions, "var", "NAME=VALUE", "set a variable", nil, setVariable},
		{VariableOptions, "vars-file", "FILE", "read variables from dotenv, a flat YAML or JSON map, or ConfigMaps and Secrets", nil, addVarsFile(false)},
		{VariableOptions, "secret-vars-file", "FILE", "as --vars-file, and keep the values out of all messages", nil, addVarsFile(true)},
		{VariableOptions, "env", "", "take variables from the environment", nil, setEnv},
		{VariableOptions, "env-prefix", "PREFIX", "take the environment variables whose names start with PREFIX, under their full names", nil, addEnvPrefix},
		{VariableOptions, "always", "", "substitute even if no variables are given, so that defaults apply", nil, toggle(func(s *Settings) *bool { return &s.Always })},
		{
			VariableOptions, "undefined", "MODE", "what an undefined variable gives: error (default), empty, or keep for Flux",
			[]string{"error", "empty", "keep"},
			text(func(s *Settings) *transform.Undefined { return &s.Undefined }),
		},
		{VariableOptions, "seal", "", "opt objects that still hold ${ or $$ out of Flux's substitution", nil, toggle(func(s *Settings) *bool { return &s.Seal })},

		{TypeOptions, "schema", "PATH", "type custom resources by a CRD file, or a folder of CRDs or JSON schemas", nil, list(func(s *Settings) *Strings { return &s.Schema })},
		{TypeOptions, "repair-types", "", "quote literal numbers and booleans in string fields", nil, toggle(func(s *Settings) *bool { return &s.RepairTypes })},

		{ImageOptions, "registry", "PREFIX", "pull every image from PREFIX, a host with an optional path", nil, text(func(s *Settings) *string { return &s.Images.Registry })},
		{ImageOptions, "mirror", "ORIGIN=PREFIX", "pull the images of one origin from PREFIX", nil, setMirror},
		{ImageOptions, "library", "", "add library/ to one-part Docker Hub names", nil, toggle(func(s *Settings) *bool { return &s.Images.Library })},
		{ImageOptions, "keep-host", "", "keep the origin's host as a path element", nil, toggle(func(s *Settings) *bool { return &s.Images.KeepHost })},
		{ImageOptions, "skip-image", "GLOB", "leave matching images", nil, list(func(s *Settings) *[]string { return &s.Images.SkipImage })},
		{ImageOptions, "image-path", "KIND:PATH", "name one more field that holds an image", nil, list(func(s *Settings) *[]string { return &s.Images.ImagePath })},
		{ImageOptions, "oci-sources", "", "also mirror the oci:// URLs of Flux's sources", nil, toggle(func(s *Settings) *bool { return &s.Images.OCISources })},
		{ImageOptions, "strict-images", "", "fail if an image may have been missed", nil, toggle(func(s *Settings) *bool { return &s.Images.StrictImages })},

		{InputOptions, "include", "PATTERN", "transform only matching files of a folder, and copy the rest", nil, list(func(s *Settings) *Strings { return &s.Include })},
		{InputOptions, "exclude", "PATTERN", "copy matching files of a folder as they are", nil, list(func(s *Settings) *Strings { return &s.Exclude })},
		{InputOptions, "limit", "NAME=N", "change a limit, such as fileBytes=256Mi", nil, setLimit},

		{OutputOptions, "output", "DIR", "write to a folder, all or nothing, instead of standard output", nil, text(func(s *Settings) *string { return &s.Output })},
		{OutputOptions, "split", "", "write one file for each object", nil, toggle(func(s *Settings) *bool { return &s.Split })},
		{OutputOptions, "allow-empty", "", "accept an output folder without any object", nil, toggle(func(s *Settings) *bool { return &s.AllowEmpty })},
	}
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

func (s *Settings) ownLayer() *vars.Layer { return &s.Layers[len(s.Layers)-1] }

// errNoValue catches --registry "$UNSET", which would otherwise quietly do nothing.
var errNoValue = errors.New("the value is empty")

func text[T ~string](field func(*Settings) *T) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		if *field(s) = T(value); value == "" {
			return errNoValue
		}
		return nil
	}
}

func list[T ~[]string](field func(*Settings) *T) func(*Settings, string) error {
	return func(s *Settings, value string) error {
		if *field(s) = append(*field(s), value); value == "" {
			return errNoValue
		}
		return nil
	}
}

func toggle(field func(*Settings) *bool) func(*Settings, string) error {
	return func(s *Settings, value string) (err error) {
		if *field(s), err = strconv.ParseBool(value); err != nil {
			return fmt.Errorf("%q is not true or false", value)
		}
		return nil
	}
}

func setVariable(s *Settings, assignment string) error {
	name, value, ok := strings.Cut(assignment, "=")
	switch {
	case !ok:
		return errors.New("write it as NAME=VALUE")
	case !placeholder.ValidName(name):
		return fmt.Errorf("%q is not a variable name: use only letters, digits and _, and no digit first", name)
	}
	s.ownLayer().Inline[name] = value
	return nil
}

func addVarsFile(secret bool) func(*Settings, string) error {
	return func(s *Settings, path string) error {
		s.ownLayer().Files = append(s.ownLayer().Files, vars.File{Path: path, Secret: secret})
		return nil
	}
}

func setEnv(s *Settings, value string) error {
	var on bool
	err := toggle(func(*Settings) *bool { return &on })(s, value)
	if on {
		s.ownLayer().EnvPrefixes = []string{""}
	}
	return err
}

func addEnvPrefix(s *Settings, prefix string) error {
	return list(func(s *Settings) *[]string { return &s.ownLayer().EnvPrefixes })(s, prefix)
}

func setMirror(s *Settings, assignment string) error {
	origin, prefix, ok := strings.Cut(assignment, "=")
	if !ok {
		return fmt.Errorf("write it as ORIGIN=PREFIX, such as docker.io=%s", assignment)
	}
	if s.Images.Mirror == nil {
		s.Images.Mirror = map[string]string{}
	}
	s.Images.Mirror[origin] = prefix
	return nil
}

func setLimit(s *Settings, assignment string) error {
	name, value, _ := strings.Cut(assignment, "=")
	limits := fieldsOf(reflect.ValueOf(&s.Limits).Elem())
	limit, ok := limits[name]
	if !ok {
		return fmt.Errorf("%q is not a limit; the limits are %s", name, strings.Join(slices.Sorted(maps.Keys(limits)), ", "))
	}
	digits := strings.TrimRight(value, "KMGiB")
	unit := map[string]int64{"": 1, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30}[strings.TrimSuffix(value[len(digits):], "B")]
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || number*unit <= 0 {
		return fmt.Errorf("%q is not a positive number, such as 1000 or 256Mi", value)
	}
	limit.SetInt(number * unit)
	return nil
}
