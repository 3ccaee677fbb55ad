package relocate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// maxLoginRenders bounds the search for values that take the pull secret.
const maxLoginRenders = 24

var secretsKey = regexp.MustCompile(`(?i)pull[_-]?secrets?(?:[_-]?names?)?$`)

// byValues tries each value that is called like a pull secret, those that may serve the most pods first.
func (s *loginSearch) byValues() {
	paths := s.pathsCalled(secretsKey)
	depth := func(path []string) int {
		if strings.Contains(path[0], "global") {
			return 0
		}
		return len(path)
	}
	slices.SortStableFunc(paths, func(a, b []string) int { return cmp.Compare(depth(a), depth(b)) })
	lacksIt := func(o *object) bool { return len(s.loginsOf(o)) > 0 }
	renders := 0
	for _, path := range paths {
		for _, setting := range s.settingsFor(path) {
			if renders++; renders > maxLoginRenders || !slices.ContainsFunc(s.current.objects, lacksIt) {
				return
			}
			if s.trySetting(setting) {
				break
			}
		}
	}
}

// settingsFor returns the forms in which a value may take the pull secret, without losing a name that it has.
// If the chart's version floats, it only extends a list that the user wrote, since another version may want another form.
func (s *loginSearch) settingsFor(path []string) []helm.Setting {
	value, _ := helm.Lookup(s.values, path)
	list, isList := value.([]any)
	name, origin := s.secret.Name, s.renderer.Origin(path)
	reference, bare := helm.Setting{Path: path, Text: name, Form: helm.NamedItem}, helm.Setting{Path: path, Text: name, Form: helm.Item}
	switch {
	case len(list) > 0 && origin == helm.FromSpec:
		if _, isBare := list[0].(string); isBare {
			return []helm.Setting{bare}
		}
		return []helm.Setting{reference}
	case s.options.VersionFloats, origin != helm.FromSpec && origin != helm.FromChart:
		return nil
	case isList && len(list) == 0:
		return []helm.Setting{reference, bare}
	case !s.isUnset(path):
		return nil
	case value == "":
		return []helm.Setting{{Path: path, Text: name}}
	default:
		return []helm.Setting{reference, bare, {Path: path, Text: name}}
	}
}

// trySetting keeps a setting if its render only adds the pull secret. It returns false if another form of the value is worth a try.
func (s *loginSearch) trySetting(setting helm.Setting) bool {
	settings := append(slices.Clip(s.settings), setting)
	input, err := s.renderer.Render(helm.Variant{Settings: settings})
	if err != nil || slices.Equal(input, s.input) {
		return err == nil
	}
	r := s.postRendered(input, s.steps)
	if r == nil || !s.addsOnlyLogins(r, true) {
		return false
	}
	if values, err := s.renderer.Values(settings); err != nil || len(s.renderer.Check(values)) > 0 {
		return false
	}
	s.settings, s.input, s.current = settings, input, r
	return true
}

// withoutSettings returns an object without the variables and arguments that only tell a program the pull secret.
func (s *loginSearch) withoutSettings(o *object) *object {
	other := &object{root: yamledit.FirstRoot(o.text()), byPointer: map[string]*field{}, omits: func(item *yamledit.Node) bool {
		label, value, _ := strings.Cut(item.Text(), "=")
		label, value = cmp.Or(label, item.Get("name").Text()), cmp.Or(value, item.Get("value").Text())
		return value == s.secret.Name && secretsKey.MatchString(label)
	}}
	other.addFields(other.root, "")
	return other
}
