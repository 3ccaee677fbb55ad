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
)

// errNoValue catches --registry "$UNSET", which would otherwise quietly do nothing.
var errNoValue = errors.New("the value is empty")

// setField sets the field that has an option's name in the config file: keep-host is keepHost. A list or a map is added to.
func (o Option) setField(s *Settings, text string) error {
	var field reflect.Value
	eachField(reflect.ValueOf(s).Elem(), func(candidate reflect.StructField, value reflect.Value) {
		if strings.EqualFold(candidate.Name, strings.ReplaceAll(o.Name, "-", "")) {
			field = value
		}
	})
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
