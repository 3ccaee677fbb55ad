package yamledit

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// Type is what Kubernetes takes a plain scalar for.
type Type uint8

// The types of plain scalar.
const (
	String Type = iota
	Null
	Bool
	// Int is any number without a fraction that fits in 64 bits.
	Int
	Float
)

// Reading is the meaning of a plain scalar.
type Reading struct {
	Type Type
	// Canonical is the value in JSON's spelling. It is empty for a String.
	Canonical string
}

var (
	// keywords, in any case, and numeric cover all that YAML 1.1 or 1.2 reads as a null, a boolean or a number.
	keywords = []string{"", "~", "null", "y", "n", "yes", "no", "on", "off", "true", "false"}
	numeric  = regexp.MustCompile(`^[-+]?(?i:\.inf|\.nan|0x[0-9a-f]+|0[ob][-+]?[0-9]+|(\.[0-9]+|[0-9]+(\.[0-9]*)?)(e[-+]?[0-9]+)?)$`)
	// Kubernetes keeps these as text, but other readers of YAML 1.1 do not.
	timeLike = regexp.MustCompile(`^(\d{4}-\d\d?-\d\d?($|[Tt\s])|[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?$)`)
)

func mayBeTyped(text string) bool {
	if len(text) <= len("false") && slices.Contains(keywords, strings.ToLower(text)) {
		return true
	}
	return text != "" && strings.IndexByte("+-.0123456789", text[0]) >= 0 &&
		numeric.MatchString(strings.ReplaceAll(text, "_", ""))
}

func isNull(text string) bool {
	return text == "" || text == "~" || text == "null" || text == "Null" || text == "NULL"
}

// Read returns what Kubernetes makes of text as a plain scalar: 0440 is 288, and yes is true.
func Read(text string) Reading {
	switch {
	case isNull(text):
		return Reading{Null, "null"}
	case text == "true", text == "false":
		return Reading{Bool, text}
	case !mayBeTyped(text):
		return Reading{}
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(number, 10) == text {
		return Reading{Int, text}
	}
	encoded, err := yaml.YAMLToJSON([]byte(text))
	canonical := string(encoded)
	switch {
	case err != nil, strings.HasPrefix(canonical, `"`): // JSON has no infinity.
		return Reading{}
	case canonical == "true", canonical == "false":
		return Reading{Bool, canonical}
	}
	if number, err := strconv.ParseInt(canonical, 10, 64); err == nil {
		return Reading{Int, strconv.FormatInt(number, 10)}
	}
	return Reading{Float, canonical}
}

// PlainSafe reports whether text, without quotes, is that same string to every
// reader of YAML, inside brackets if inFlow is set.
func PlainSafe(text string, inFlow bool) bool {
	if mayBeTyped(text) || text == "<<" || text == "=" || text == "-" || timeLike.MatchString(text) {
		return false
	}
	if strings.IndexByte("!&*{}[],#|>@`\"'%?: ", text[0]) >= 0 ||
		strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...") ||
		strings.HasSuffix(text, " ") || strings.HasSuffix(text, ":") ||
		strings.Contains(text, ": ") || strings.Contains(text, " #") ||
		inFlow && strings.ContainsAny(text, ",[]{}?") {
		return false
	}
	return allPrintable(text)
}

// isPrintable reports whether c can stand for itself within a line.
func isPrintable(c rune) bool {
	switch {
	case c < utf8.RuneSelf:
		return c >= ' ' && c != 0x7f
	case c < 0xa0, isBreak(c), c == 0xfeff, c == 0xfffe, c == 0xffff:
		return false
	default:
		return true
	}
}

func allPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return !isPrintable(c) })
}
