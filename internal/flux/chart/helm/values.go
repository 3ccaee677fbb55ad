package helm

import (
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
)

// Values is a tree of Helm values, as encoding/json decodes one.
type Values = map[string]any

// layer is what one entry of valuesFrom sets.
type layer struct {
	ValuesFrom
	values Values
}

func readLayer(from ValuesFrom) (l layer, err error) {
	l = layer{from, Values{}}
	switch {
	case from.Absent:
	case from.TargetPath != "":
		err = from.setIn(l.values)
	default:
		l.values, err = common.ReadValues([]byte(from.Text))
	}
	return l, err
}

// setIn follows Flux's chartutil, which cannot be imported without a cluster client.
func (from ValuesFrom) setIn(values Values) error {
	text := from.Text
	isIn := func(quote string) bool { return strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) }
	switch {
	case from.Literal:
		for _, special := range []string{`\`, ",", "[", "]", "{", "}"} {
			text = strings.ReplaceAll(text, special, `\`+special)
		}
	case isIn(`"`), isIn("'"):
		text = strings.Trim(text, `"'`)
	default:
		return strvals.ParseInto(from.TargetPath+"="+text, values)
	}
	return strvals.ParseIntoString(from.TargetPath+"="+text, values)
}

// compose returns the user's values: valuesFrom in order, then spec.values. As in Flux's chartutil, a targetPath
// is set after a merge with spec.values, and so changes spec.values too wherever that merge has left a shared map.
func (r *Renderer) compose(settings []Setting) (Values, error) {
	composed, inline := Values{}, clone(r.inline)
	for _, setting := range settings {
		setting.setIn(inline)
	}
	for i, l := range r.layers {
		if l.TargetPath == "" || l.Absent {
			composed = loader.MergeMaps(composed, clone(l.values))
			continue
		}
		composed = loader.MergeMaps(composed, inline)
		if err := l.setIn(composed); err != nil {
			return nil, &Refusal{Origin: i, Why: "its targetPath leads through a value of another type"}
		}
	}
	return loader.MergeMaps(composed, inline), nil
}

// Value returns what the setting sets, or adds to a list.
func (s Setting) Value() any {
	switch {
	case s.SwitchesOn:
		return true
	case s.Form == NamedItem:
		return Values{"name": s.Text}
	default:
		return s.Text
	}
}

func (s Setting) setIn(values Values) {
	value := s.Value()
	if s.Form != Whole {
		present, _ := Lookup(values, s.Path)
		list, _ := present.([]any)
		value = slices.Concat(list, []any{value})
	}
	with(values, s.Path, value)
}

// with sets a value below tree, and returns the tree.
func with(tree any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	if list, ok := tree.([]any); ok {
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(list) {
			list[i] = with(list[i], path[1:], value)
		}
		return list
	}
	table, _ := tree.(Values)
	if table == nil {
		table = Values{}
	}
	table[path[0]] = with(table[path[0]], path[1:], value)
	return table
}

// With returns a copy of the renderer in which a value of spec.values, or of an entry of valuesFrom, is another.
func (r *Renderer) With(origin int, path []string, value any) *Renderer {
	other := *r
	other.layers = slices.Clone(r.layers)
	values := &other.inline
	if origin != FromSpec {
		values = &other.layers[origin].values
	}
	*values = clone(*values)
	with(*values, path, value)
	return &other
}

// Default returns the chart's own value at a path, or nil. The items of a list have none, since the user's list replaces the chart's.
func (r *Renderer) Default(path []string) any {
	for _, s := range scopes(r.chart, nil) {
		rest := path
		if path[0] != "global" {
			if len(path) <= len(s.key) || !slices.Equal(path[:len(s.key)], s.key) {
				continue
			}
			rest = path[len(s.key):]
		}
		var value any = s.Values
		for _, key := range rest {
			table, _ := value.(Values)
			value = table[key]
		}
		if value != nil {
			return value
		}
	}
	return nil
}

// Lookup returns the value at a path.
func Lookup(tree any, path []string) (value any, found bool) {
	for _, step := range path {
		switch outer := tree.(type) {
		case Values:
			if tree, found = outer[step]; !found {
				return nil, false
			}
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(outer) {
				return nil, false
			}
			tree = outer[i]
		default:
			return nil, false
		}
	}
	return tree, true
}

// Origin returns who gave the value at a path: FromChart, FromSpec or an entry of valuesFrom.
func (r *Renderer) Origin(path []string) int {
	inline, isInline := Lookup(r.inline, path)
	if given, _ := Lookup(r.given, path); isInline && (isCollection(inline) || given == inline) {
		return FromSpec
	}
	for i, l := range slices.Backward(r.layers) {
		if value, found := Lookup(l.values, path); found && (!isInline || l.TargetPath != "" && value != nil) {
			return i
		}
	}
	return FromChart
}

// MaySet reports whether spec.values can replace the value at a path with one that is made from it.
func (r *Renderer) MaySet(path []string) bool {
	origin := r.Origin(path)
	if origin == FromSpec || origin == FromChart {
		return true
	}
	l := r.layers[origin]
	value, _ := Lookup(l.values, path)
	return l.TargetPath == "" && !l.Secret && !slices.Contains(r.release.Secrets, spelling(value))
}

// LacksValues reports whether an entry of valuesFrom names something that cannot be read.
func (r *Renderer) LacksValues() bool {
	return slices.ContainsFunc(r.release.ValuesFrom, func(from ValuesFrom) bool { return from.Absent })
}

// LacksValuesFile reports whether such an entry has no targetPath, and so may set any value.
func (r *Renderer) LacksValuesFile() bool {
	return slices.ContainsFunc(r.release.ValuesFrom, func(from ValuesFrom) bool { return from.Unknown && from.TargetPath == "" })
}

func isCollection(value any) bool {
	switch value.(type) {
	case Values, []any:
		return true
	default:
		return false
	}
}

func clone(values Values) Values {
	return mapLeaves(values, func(leaf any) any { return leaf }).(Values)
}

// mapLeaves returns a copy of tree with each scalar replaced.
func mapLeaves(tree any, replace func(any) any) any {
	switch tree := tree.(type) {
	case Values:
		copied := make(Values, len(tree))
		for key, value := range tree {
			copied[key] = mapLeaves(value, replace)
		}
		return copied
	case []any:
		copied := make([]any, len(tree))
		for i, item := range tree {
			copied[i] = mapLeaves(item, replace)
		}
		return copied
	default:
		return replace(tree)
	}
}
