package relocate

import "github.com/flux-transform/flux-transform/internal/flux/chart/helm"

// with returns the first render again with some guesses changed, or nil if the chart then fails.
func (m *mover) with(changes helm.Guess) *render {
	changes &= m.renderer.Guesses()
	r, found := m.changed[changes]
	if !found {
		r, _ = m.render(helm.Variant{Changes: changes}) // Each caller takes nil for the worst.
		m.changed[changes] = r
	}
	return r
}

// isSteady reports whether a patch may quote a field. Its test would fail the release if the
// cluster rendered the field differently, and it must not show what is made from a secret.
func (m *mover) isSteady(key string, f *field) bool {
	first := m.first.field(key, f.pointer)
	if first == nil || first.endsOpen || m.first.byKey[key+twinMark] != nil && !first.equals(m.first.field(key+twinMark, f.pointer)) {
		return false
	}
	other := m.with(helm.AllGuesses)
	// A chart may refuse a scrambled secret.
	if other == nil && !m.renderer.MayShowSecret(f.text) && !m.renderer.MayShowSecret(key) {
		other = m.with(helm.AllGuesses &^ helm.SecretValues)
	}
	return first.equals(other.field(key, f.pointer))
}

// isSecret reports whether a reference is made from a secret value. That the
// user name in a Secret is also the name of an image does not make it so.
func (m *mover) isSecret(reference string) bool {
	if !m.renderer.HasSecrets() {
		return false
	}
	if other := m.with(helm.SecretValues); other != nil {
		return !m.mentions(other, reference)
	}
	return m.renderer.MayShowSecret(reference)
}

// guessBehind returns the guess that a reference in a field is made from, or 0.
func (m *mover) guessBehind(key, pointer, reference string) helm.Guess {
	changesIt := func(changes helm.Guess) bool {
		other := m.with(changes)
		return other == nil || other.field(key, pointer) != nil && !m.mentions(other, reference)
	}
	const unknown = helm.KubeVersion | helm.VersionSuffix | helm.MissingValues | helm.KeptVariables
	// One render clears most references, and is the one that patches need.
	if m.renderer.Guesses()&unknown == 0 || !changesIt(helm.AllGuesses) {
		return 0
	}
	for guess := helm.Guess(1); guess < helm.AllGuesses; guess <<= 1 {
		if guess&unknown != 0 && m.with(guess) != nil && changesIt(guess) {
			return guess
		}
	}
	return 0
}
