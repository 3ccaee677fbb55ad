package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/placeholder"
	"github.com/flux-transform/flux-transform/internal/input/vars"
)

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

func pairs(form string, field func(*Settings) *map[string]string) func(*Settings, string) error {
	return func(s *Settings, assignment string) error {
		key, value, _ := strings.Cut(assignment, "=")
		if key == "" || value == "" {
			return errors.New("write it as " + form)
		}
		if *field(s) == nil {
			*field(s) = map[string]string{}
		}
		(*field(s))[key] = value
		return nil
	}
}

func setSeal(s *Settings, value string) error {
	s.SealIsSet = true
	return toggle(func(s *Settings) *bool { return &s.Seal })(s, value)
}

func setRecursive(s *Settings, value string) error {
	var on bool
	err := toggle(func(*Settings) *bool { return &on })(s, value)
	if on {
		s.Mode = Recursive
	}
	return err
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
