package config_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/transform"
)

// with applies flags that are written as "name=value name=value".
func with(t *testing.T, settings config.Settings, flags string) (config.Settings, error) {
	t.Helper()
	var assignments []config.Assignment
	for flag := range strings.FieldsSeq(flags) {
		name, value, _ := strings.Cut(flag, "=")
		option, ok := config.OptionNamed(name)
		if !ok {
			t.Fatalf("there is no option %s", name)
		}
		assignments = append(assignments, config.Assignment{Option: option, Value: value})
	}
	return settings.With(assignments)
}

func TestEachOptionChangesASetting(t *testing.T) {
	values := map[string]string{
		"": "true", "MODE": "keep", "NAME=N": "depth=9", "PREFIX": "m.test", "KIND:PATH": "Widget:spec.image",
		"NAME=VALUE": "A=b", "NAME=DIR": "a=b", "ORIGIN=PREFIX": "docker.io=m.test",
	}
	before, _ := with(t, config.Settings{}, "registry=other.test")
	for _, option := range config.Options() {
		value, ok := values[option.Argument]
		if !ok {
			value = "a"
		}
		after, err := with(t, config.Settings{}, "registry=other.test "+option.Name+"="+value)
		if err != nil || reflect.DeepEqual(before, after) {
			t.Errorf("--%s %s changes nothing: %v", option.Name, value, err)
		}
	}
}

func TestWhatFlagsSet(t *testing.T) {
	for flags, want := range map[string]func(config.Settings) bool{
		"output=a output=b":       func(s config.Settings) bool { return s.Output == "b" },
		"split=true split=false":  func(s config.Settings) bool { return !s.Split },
		"include=a include=b":     func(s config.Settings) bool { return slices.Equal(s.Include, []string{"a", "b"}) },
		"source=a=b=c":            func(s config.Settings) bool { return s.Source["a"] == "b=c" },
		"source=h.test/r?ref=1=d": func(s config.Settings) bool { return s.Source["h.test/r?ref=1"] == "d" },
		"seal=false":              func(s config.Settings) bool { return !s.Seal && s.SealIsSet },
		"recursive=true":          func(s config.Settings) bool { return s.Mode == config.Recursive },
		"recursive=false":         func(s config.Settings) bool { return s.Mode == "" },
		"limit=fileBytes=2Mi":     func(s config.Settings) bool { return s.Limits.FileBytes == 2<<20 },
		"limit=fileBytes=2KiB":    func(s config.Settings) bool { return s.Limits.FileBytes == 2<<10 },
		"var=A=b=c":               func(s config.Settings) bool { return s.Layers[0].Inline["A"] == "b=c" },
		"var=A=":                  config.Settings.NamesVariables,
		"env=true":                config.Settings.NamesVariables,
		"env=false":               func(s config.Settings) bool { return !s.NamesVariables() },
		"secret-vars-file=a vars-file=b": func(s config.Settings) bool {
			return slices.Equal(s.Layers[0].Files, []vars.File{{Path: "a", Secret: true}, {Path: "b"}})
		},
	} {
		if got, err := with(t, config.Settings{}, flags); err != nil || !want(got) {
			t.Errorf("%s: got %v and %+v", flags, err, got)
		}
	}
}

func TestAWrongValueNamesItsFlag(t *testing.T) {
	for flag, want := range map[string]string{
		"split=maybe":       `--split: "maybe" is not true or false`,
		"env=":              `--env: "" is not true or false`,
		"registry=":         "--registry: the value is empty",
		"include=":          "--include: the value is empty",
		"env-prefix=":       "--env-prefix: the value is empty",
		"var=A":             "--var: write it as NAME=VALUE",
		"var=1A=b":          `--var: "1A" is not a variable name`,
		"mirror=docker.io=": "--mirror: write it as ORIGIN=PREFIX",
		"limit=size=1":      `--limit: "size" is not a limit`,
		"limit=depth=0":     `--limit: "0" is not a positive number`,
		"limit=depth=1M":    `--limit: "1M" is not a positive number`,
	} {
		if _, err := with(t, config.Settings{}, flag); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", flag, err, want)
		}
	}
}

func TestJobsThatShareSettingsDoNotChangeEachOther(t *testing.T) {
	shared, _ := with(t, config.Settings{}, "include=a include=b include=c source=a=b vars-file=v")
	first, _ := with(t, shared, "include=first source=a=first")
	_, _ = with(t, shared, "include=second source=a=second")
	first.WithPaths(func(string) string { return "moved" })
	if first.Include[3] != "first" || first.Source["a"] != "first" || shared.Source["a"] != "b" || shared.Layers[0].Files[0].Path != "v" {
		t.Errorf("got %+v from %+v", first, shared)
	}
}

func TestArgumentsSpellTheSettingsWithoutLogins(t *testing.T) {
	settings, _ := with(t, config.Settings{}, "fetch=true source=https://u:hunter2@h.test/r=d include=a include=b registry=m.test")
	var words []string
	for _, option := range config.Options() {
		words = append(words, option.Arguments(settings)...)
	}
	got := strings.Join(words, " ")
	if !strings.HasPrefix(got, "--registry m.test --include a --include b --source https://") || !strings.HasSuffix(got, "h.test/r=d --fetch") || strings.Contains(got, "hunter2") {
		t.Errorf("got %s", got)
	}
}

func TestLimitsCanOnlyBeLowered(t *testing.T) {
	highest := transform.Limits{Depth: 50}
	got, err := config.LowerLimits(highest, transform.Limits{FileBytes: 7})
	if err != nil || got != (transform.Limits{Depth: 50, FileBytes: 7}).WithDefaults() {
		t.Errorf("got %+v and %v", got, err)
	}
	if _, err := config.LowerLimits(highest, transform.Limits{Depth: 51}); err == nil || err.Error() != "depth cannot be above 50" {
		t.Errorf("got %v", err)
	}
}
