package relocate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
)

var (
	dottedPath = regexp.MustCompile(`\w+(?:\.\w+)*`)
	permitKey  = regexp.MustCompile(`(?i)^(?:allow|permit|skip)\w*(?:image|registr)`)
)

// findPermit serves charts that refuse images from elsewhere until a switch is on,
// and that name it in their refusal. A switch that the user has turned off stays off.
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
