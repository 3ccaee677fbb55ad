package relocate

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/imageref"
)

// knob is a value that may decide how some references start.
type knob struct {
	path []string
	// value is the present text, and word the part of it to replace. Both are empty for a value that is not set.
	value, word string
	// replacement is what word is to become.
	replacement string
}

var (
	registryKey = regexp.MustCompile(`(?i)registry(?:url|host|name|override|prefix)?$|^hub$|^(?:image|repo\w*)prefix$`)
	imageKey    = regexp.MustCompile(`(?i)image|repo|registry|^hub$`)
	nameKey     = regexp.MustCompile(`(?i)(?:image|repo|repository)(?:name|override)?$`)
	usedValue   = regexp.MustCompile(`\.Values((?:\.\w+)+)`)
)

// writtenKnobs returns the values that hold the start of a reference.
func (m *mover) writtenKnobs(references []string) (knobs []knob) {
	m.walkValues(m.values, nil, false, func(path []string, value any) {
		text, _ := value.(string)
		// Flux would take ${…} in a copy for a placeholder.
		if text == "" || strings.Contains(text, "$") && m.renderer.Origin(path) != helm.FromSpec {
			return
		}
		isCalledImage := imageKey.MatchString(strings.Join(path[max(0, len(path)-2):], " ")) || path[len(path)-1] == "hub"
		found, _ := cutWords(text)
		slices.Sort(found)
		for _, w := range slices.Compact(found) {
			starts := func(reference string) bool { return strings.HasPrefix(reference, w) }
			if (isCalledImage && w == strings.TrimSpace(text) || strings.ContainsAny(w, "./:")) && slices.ContainsFunc(references, starts) {
				knobs = append(knobs, knob{path: path, value: text, word: w})
			}
		}
	})
	return knobs
}

// unsetKnobs returns the values that are empty or absent, and that are called like key.
// Beside those that the values and the templates name, each image may have the given fields.
func (m *mover) unsetKnobs(key *regexp.Regexp, imageFields ...string) (knobs []knob) {
	for _, path := range m.pathsCalled(key, imageFields...) {
		if m.isUnset(path) && m.renderer.MaySet(path) {
			knobs = append(knobs, knob{path: path})
		}
	}
	return knobs
}

// pathsCalled returns, in a fixed order, the paths of the values that are called like key, whether or not they are set.
func (m *mover) pathsCalled(key *regexp.Regexp, imageFields ...string) [][]string {
	paths := map[string][]string{}
	add := func(path []string) { paths[strings.Join(path, "\x00")] = path }
	m.walkValues(m.values, nil, false, func(path []string, value any) {
		last := path[len(path)-1]
		if key.MatchString(last) {
			add(path)
		}
		if _, isMap := value.(helm.Values); isMap && (nameKey.MatchString(last) || len(path) > 1 && path[len(path)-2] == "images") {
			for _, name := range imageFields {
				add(append(slices.Clip(path), name))
			}
		}
	})
	for _, template := range m.renderer.Templates() {
		for _, match := range usedValue.FindAllSubmatch(template.Text, -1) {
			if path := strings.Split(string(match[1][1:]), "."); key.MatchString(path[len(path)-1]) {
				if path[0] != "global" {
					path = slices.Concat(template.Key, path)
				}
				add(path)
			}
		}
	}
	return slices.SortedFunc(maps.Values(paths), slices.Compare)
}

// isUnset reports whether a value is empty, and no other scalar is in the way to it.
func (m *mover) isUnset(path []string) bool {
	for i := range path {
		value, _ := helm.Lookup(m.values, path[:i+1])
		switch value.(type) {
		case nil:
			return true
		case helm.Values, []any:
		default:
			return value == "" && i == len(path)-1
		}
	}
	return false
}

// walkValues visits, in a fixed order, each value that spec.values can set by itself.
func (m *mover) walkValues(tree any, path []string, inList bool, visit func(path []string, value any)) {
	if len(path) > 0 {
		// A list is replaced as a whole, so only one that spec.values holds can be changed.
		if inList && m.renderer.Origin(path) != helm.FromSpec {
			return
		}
		if _, isMap := tree.(helm.Values); isMap || m.renderer.MaySet(path) {
			visit(path, tree)
		}
	}
	switch tree := tree.(type) {
	case helm.Values:
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			inner := append(slices.Clip(path), key)
			if !m.isCopyOfGlobal(inner, tree[key]) {
				m.walkValues(tree[key], inner, inList, visit)
			}
		}
	case []any:
		for i, item := range tree {
			m.walkValues(item, append(slices.Clip(path), strconv.Itoa(i)), true, visit)
		}
	}
}

// isCopyOfGlobal recognises what Helm has handed down to a subchart.
func (m *mover) isCopyOfGlobal(path []string, value any) bool {
	i := slices.Index(path, "global")
	if _, isMap := value.(helm.Values); isMap || i <= 0 || m.renderer.Origin(path) == helm.FromSpec {
		return false
	}
	_, found := helm.Lookup(m.values, path[i:])
	return found
}

// pinsVersion reports whether turning a knob copies into spec.values what the next version of the chart may change.
func (m *mover) pinsVersion(k knob) bool {
	isMoreThanName := imageref.HasVersion(k.replacement) && strings.Contains(k.replacement, "/") || strings.Trim(k.value, "/ \n") != k.word
	return isMoreThanName && (k.word == "" || m.renderer.Origin(k.path) == helm.FromChart)
}

// settingsOf returns the settings that turn knobs, of which several may lie in one value.
func settingsOf(knobs []knob) (settings []helm.Setting) {
	for _, k := range knobs {
		i := slices.IndexFunc(settings, func(s helm.Setting) bool { return slices.Equal(s.Path, k.path) })
		if i < 0 {
			i, settings = len(settings), append(settings, helm.Setting{Path: k.path, Text: k.value})
		}
		if k.word == "" {
			settings[i].Text = k.replacement
		} else {
			settings[i].Text = replaceWord(settings[i].Text, k.word, k.replacement)
		}
	}
	return settings
}

var (
	dottedPath = regexp.MustCompile(`\w+(?:\.\w+)*`)
	permitKey  = regexp.MustCompile(`(?i)^(?:allow|permit|skip)\w*(?:image|registr)`)
)

// findPermit turns on the switch, such as allowInsecureImages, that a chart names when it refuses
// images from elsewhere, and reports whether there is one. A switch that the user has turned off stays off.
func (m *mover) findPermit(refusal string) bool {
	for _, name := range dottedPath.FindAllString(refusal, -1) {
		path := strings.Split(strings.TrimPrefix(name, "Values."), ".")
		value, found := helm.Lookup(m.values, path)
		isOff := value == false && m.renderer.Origin(path) == helm.FromChart || !found && len(path) > 1 && path[0] == "global" && m.isUnset(path)
		isNew := !slices.ContainsFunc(m.permits, func(s helm.Setting) bool { return slices.Equal(s.Path, path) })
		if isOff && isNew && permitKey.MatchString(path[len(path)-1]) {
			m.permits = append(m.permits, helm.Setting{Path: path, SwitchesOn: true})
			return true
		}
	}
	return false
}
