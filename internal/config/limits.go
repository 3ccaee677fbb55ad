package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/flux-transform/flux-transform/transform"
)

// LowerLimits returns highest with the limits that wanted sets, none of which may be higher.
func LowerLimits(highest, wanted transform.Limits) (transform.Limits, error) {
	result := highest.WithDefaults()
	limits, asked := fieldsOf(reflect.ValueOf(&result).Elem()), fieldsOf(reflect.ValueOf(wanted))
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		switch value := asked[name].Int(); {
		case value > limits[name].Int():
			return result, fmt.Errorf("%s cannot be above %d", name, limits[name].Int())
		case value != 0:
			limits[name].SetInt(value)
		}
	}
	return result, nil
}
