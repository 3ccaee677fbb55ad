package relocate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
)

var (
	checksum = regexp.MustCompile(`^(?:sha\d+[:-])?[0-9a-f]{6,}$`)
	// identifies matches the fields that objects are found by.
	identifies = regexp.MustCompile(`/(?:matchLabels|selector|nodeSelector)/|/metadata/name(?:space)?$`)
)

// proves reports whether a render equals the first in all but mirrored references, and the checksums that follow from them.
func (m *mover) proves(r *render) bool {
	if len(r.objects) != len(m.first.objects) {
		return false
	}
	for i, before := range m.first.objects {
		after := r.byKey[m.first.keys[i]]
		if after == before {
			continue
		}
		if after == nil || len(after.fields) != len(before.fields) {
			return false
		}
		for _, f := range before.fields {
			if other := after.byPointer[f.pointer]; !f.equals(other) && !m.isMirrorOf(before, f, other) {
				return false
			}
		}
	}
	return true
}

func (m *mover) isMirrorOf(o *object, before, after *field) bool {
	if after == nil || !before.isString || !after.isString || identifies.MatchString(before.pointer) {
		return false
	}
	isLabel := strings.Contains(before.pointer, "/labels/")
	if !isLabel && (after.text == before.wanted || o.isSecret() && !isLogin(before) && m.keepsWords(o, before, after)) {
		return true
	}
	found, ok := replacements(before.text, after.text)
	return ok && !slices.ContainsFunc(found, func(r replacement) bool {
		return !isChecksum(r, before.pointer) && (isLabel || r.after != m.goal(o, before, r.before))
	})
}

// isChecksum reports whether a word is a hash before and after. Outside annotations, plain digits are taken for a number.
func isChecksum(r replacement, pointer string) bool {
	return checksum.MatchString(r.before) && checksum.MatchString(r.after) &&
		(strings.Contains(pointer, "/annotations/") || strings.ContainsAny(r.before+r.after, "abcdef"))
}

// keepsWords reports whether a field still has all its words, as they were or mirrored. A chart that
// hands all its values to a program in a Secret has more words there once another value is set.
func (m *mover) keepsWords(o *object, before, after *field) bool {
	wanted, _ := cutWords(before.text)
	for _, word := range words(after.text) {
		if len(wanted) > 0 && (word == wanted[0] || word == m.goal(o, before, wanted[0])) {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

// isLogin reports whether a field holds the logins of a pull secret.
func isLogin(f *field) bool {
	return strings.HasSuffix(f.pointer, "/.dockerconfigjson") || strings.HasSuffix(f.pointer, "/.dockercfg")
}

// goal returns what a word of a field may become. It is the word itself if that must stay.
func (m *mover) goal(o *object, f *field, text string) string {
	if isLogin(f) { // The origin's password must not go to the mirror.
		return text
	}
	// A word that is no site may follow the value that it comes from, if it has the looks of a reference.
	mayMove := imageref.HasHost(text+"/name") && strings.Contains(text, ".") || m.known[text] || m.known[imageref.Of(text).Name()]
	for _, s := range m.sitesOf(o) {
		switch {
		case s.field != f || s.reference != text && imageref.Of(s.reference).Name() != text:
		case s.isKept:
			return text
		case s.mirror != "" && s.reference == text:
			return s.mirror
		default:
			mayMove = true
		}
	}
	if name := mirrored(m.mirror, text); mayMove && name != "" {
		return name
	}
	return text
}

// keep calls try with all the items, and where it fails with each half, down to single items.
func keep[Item any](items []Item, try func([]Item) bool) {
	if len(items) > 0 && !try(items) && len(items) > 1 {
		keep(items[:len(items)/2], try)
		keep(items[len(items)/2:], try)
	}
}
