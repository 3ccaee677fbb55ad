package relocate

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/imagescan"
)

// maxRenders bounds the search for values. What it has not found by then is left to the post-renderer.
const maxRenders = 40

// marker is the host that a probe gives to a knob, to see where the knob's value ends up.
var marker = regexp.MustCompile(`knob(\d+)\.probe\.invalid`)

// moveByValues tries the sorts of knob in turn, those first that say least about a version.
func (m *mover) moveByValues() {
	m.tryKnobs(func() []knob { return m.writtenKnobs(m.pending(m.current)) })
	m.tryKnobs(func() []knob { return m.unsetKnobs(registryKey, "registry") })
	m.tryKnobs(func() []knob { return m.unsetKnobs(nameKey, "repository", "override") })
	// Drop a switch such as allowInsecureImages if the final values render without it.
	if len(m.permits) > 0 && len(m.turned) > 0 {
		if r, err := m.render(helm.Variant{Settings: settingsOf(m.turned)}); err == nil && m.proves(r) {
			m.settings = settingsOf(m.turned)
		}
	}
}

func (m *mover) tryKnobs(find func() []knob) {
	if len(m.pending(m.current)) == 0 {
		return
	}
	// A knob may hide others, as a global registry does. They show once it is out of the way.
	for knobs := find(); len(knobs) > 0 && len(m.pending(m.current)) > 0; {
		useful, unseen := m.probe(knobs)
		before := len(m.turned)
		keep(useful, m.turn)
		if dropped := len(knobs) - len(unseen) - (len(m.turned) - before); dropped == 0 {
			return
		}
		knobs = unseen
	}
}

// probe renders with a marker in each knob. It returns the knobs that would move references, and those that did not show.
func (m *mover) probe(knobs []knob) (useful, unseen []knob) {
	keep(knobs, func(some []knob) bool {
		marked := slices.Clone(some)
		for i, k := range marked {
			marked[i].replacement = strings.TrimSuffix(fmt.Sprintf("knob%d.probe.invalid/%s", i, k.word), "/")
		}
		r, _ := m.renderWith(marked)
		// A value that switches something on would hide what the others do.
		if r == nil || !slices.Equal(r.keys, m.current.keys) && len(some) > 1 {
			return false
		}
		effects := m.effects(r)
		for i, k := range some {
			if len(effects[i]) == 0 {
				unseen = append(unseen, k)
				continue
			}
			k.replacement = m.solve(k, effects[i])
			if k.replacement != "" && (!m.options.VersionFloats || !m.pinsVersion(k)) {
				useful = append(useful, k)
			}
		}
		return true
	})
	return useful, unseen
}

// effect is a word that starts with the value of a knob.
type effect struct {
	// rest is what follows the marker.
	word, goal, rest string
	// key and pointer say where it stands.
	key, pointer string
}

// effects returns what each marker did, by the index of its knob.
func (m *mover) effects(probed *render) map[int][]effect {
	effects := map[int][]effect{}
	for i, o := range m.current.objects {
		after := probed.byKey[m.current.keys[i]]
		if after == nil || after == o {
			continue
		}
		for _, f := range o.fields {
			other := after.byPointer[f.pointer]
			if other == nil || other.text == f.text {
				continue
			}
			found, _ := replacements(f.text, other.text)
			for _, r := range found {
				if at := marker.FindStringSubmatchIndex(r.after); at != nil && at[0] == 0 {
					index, _ := strconv.Atoi(r.after[at[2]:at[3]])
					rest := strings.ReplaceAll(marker.ReplaceAllString(r.after[at[1]:], ""), "//", "/")
					effects[index] = append(effects[index], effect{r.before, m.goal(o, f, r.before), rest, m.current.keys[i], f.pointer})
				}
			}
		}
	}
	return effects
}

// solve returns the one replacement that gives each effect its goal, or "" if there is none.
func (m *mover) solve(k knob, effects []effect) (solution string) {
	moves := false
	for _, e := range effects {
		rest, isWhole := e.rest, true
		if k.word != "" {
			rest, isWhole = strings.CutPrefix(e.rest, "/"+k.word)
		}
		start, fits := strings.CutSuffix(e.goal, rest)
		// A value that is not set gets a copy of the render's text: of the name, or of the version too.
		copied := imageref.Of(e.word).Name()
		if imageref.Of(start).Name() != start {
			copied = e.word
		}
		copiesTooMuch := k.word == "" && e.goal != e.word && (m.isSecret(copied) || m.guessBehind(e.key, e.pointer, copied) != 0)
		if !isWhole || !fits || copiesTooMuch || solution != "" && start != solution {
			return ""
		}
		solution, moves = start, moves || e.goal != e.word
	}
	if !moves {
		return ""
	}
	return solution
}

// turn keeps knobs if the chart takes them and the proof holds.
func (m *mover) turn(knobs []knob) bool {
	r, settings := m.renderWith(knobs)
	if r == nil || !m.proves(r) {
		return false
	}
	values, err := m.renderer.Values(settings)
	if err != nil || len(m.renderer.Check(values)) > 0 {
		return false
	}
	m.turned, m.settings, m.current = append(m.turned, knobs...), settings, r
	return true
}

// renderWith renders with more knobs turned, and returns the settings that this took. It returns nil if the chart fails.
func (m *mover) renderWith(knobs []knob) (*render, []helm.Setting) {
	for ; m.renders < maxRenders; m.renders++ {
		settings := append(settingsOf(slices.Concat(m.turned, knobs)), m.permits...)
		r, err := m.render(helm.Variant{Settings: settings})
		if err == nil || !m.findPermit(err.Error()) {
			m.renders++
			return r, settings
		}
	}
	return nil, nil
}

// A follower is a word that the scanner does not move, and that moves with a value of the chart all the same, such
// as the default registry in an operator's settings. Pods will pull by it, so it is listed as any reference is.

// mayHaveFollowers reports whether any word that the scanner leaves starts with a registry, or as one of the pending
// references does. It spares most listings the search for values.
func (m *mover) mayHaveFollowers(pending []string) bool {
	starts := map[string]bool{}
	for _, reference := range pending {
		start, _, _ := strings.Cut(imageref.Of(reference).Name(), "/")
		starts[start] = true
	}
	for _, o := range m.first.objects {
		for _, f := range o.fields {
			for _, word := range words(f.wanted) {
				if start, _, _ := strings.Cut(word, "/"); (starts[start] || imagescan.LooksLikeRegistry(start)) && m.goal(o, f, word) != word {
					return true
				}
			}
		}
	}
	return false
}

// addFollowers gives the first render a site for each word that the values have moved, and that has none.
func (m *mover) addFollowers(afterValues *render) {
	for i, o := range m.first.objects {
		for _, f := range o.fields {
			after := afterValues.field(m.first.keys[i], f.pointer)
			if after == nil || after.text == f.text || after.text == f.wanted {
				continue
			}
			before, _ := cutWords(f.text)
			moved, _ := cutWords(after.text)
			for _, word := range words(f.wanted) {
				goal := m.goal(o, f, word)
				isFollower := goal != word && slices.Contains(before, word) && slices.Contains(moved, goal)
				if isFollower && !slices.ContainsFunc(o.sites, func(s *site) bool { return s.field == f && s.reference == word }) {
					o.sites = append(o.sites, &site{field: f, reference: word, mirror: goal, isPartial: !imageref.HasVersion(word)})
				}
			}
		}
	}
}
