package relocate

import (
	"iter"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/transform/images"
)

// words yields, with its offset, each run of the characters that references are made of.
// It is no regular expression because charts hold megabytes of dashboards and scripts.
func words(text string) iter.Seq2[int, string] {
	isEnd := func(c byte) bool {
		return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
	}
	return func(yield func(int, string) bool) {
		for next := 0; next < len(text); next++ {
			if strings.HasPrefix(text[next:], transport) {
				next += len(transport) - 1
				continue
			}
			if !isEnd(text[next]) {
				continue
			}
			start, end := next, next
			for ; next < len(text) && (isEnd(text[next]) || strings.IndexByte("./:@-", text[next]) >= 0); next++ {
				if isEnd(text[next]) {
					end = next + 1
				}
			}
			if !yield(start, text[start:end]) {
				return
			}
		}
	}
}

// transport may stand before a reference.
const transport = "docker://"

func mapWords(text string, replace func(string) string) string {
	var result strings.Builder
	done := 0
	for start, word := range words(text) {
		result.WriteString(text[done:start])
		result.WriteString(replace(word))
		done = start + len(word)
	}
	return result.String() + text[done:]
}

// cutWords returns the words of a text, and the text with a mark in place of each.
func cutWords(text string) (found []string, frame string) {
	frame = mapWords(text, func(word string) string {
		found = append(found, word)
		return "x"
	})
	return found, frame
}

func replaceWord(text, before, after string) string {
	return mapWords(text, func(word string) string {
		if word == before {
			return after
		}
		return word
	})
}

// replacement is a word that another has taken the place of.
type replacement struct{ before, after string }

// replacements returns the words in which two texts differ, and false if they differ in more than words.
func replacements(before, after string) (found []replacement, ok bool) {
	ones, frame := cutWords(before)
	others, otherFrame := cutWords(after)
	if frame != otherFrame || len(ones) != len(others) {
		return nil, false
	}
	for i, one := range ones {
		if one != others[i] {
			found = append(found, replacement{one, others[i]})
		}
	}
	return found, true
}

// mirrored returns the mirror's name for a reference or for a registry, or "" if it stays.
func mirrored(mirror *images.Mirror, text string) string {
	probe := ""
	if imageref.IsHost(text) && strings.Contains(strings.Split(text, ":")[0], ".") {
		probe = imagescan.RegistryProbe
	}
	destination, err := mirror.Rewrite(text + probe)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(destination.String(), probe)
}
