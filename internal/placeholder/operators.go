package placeholder

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/drone/envsubst"
)

// operate applies an operator that reads the variable's value.
func operate(operator, value string, arguments []string, maxBytes int) (string, error) {
	switch operator {
	case "":
		return value, nil
	case ":":
		return substring(value, arguments)
	case "#", "##", "%", "%%":
		if len(arguments) == 0 {
			return strconv.Itoa(utf8.RuneCountInString(value)), nil
		}
		return trim(operator, value, arguments[0]), nil
	case "/", "//", "/#", "/%":
		return replace(operator, value, arguments[0], strings.Join(arguments[1:], ""), maxBytes)
	default: // The case operators.
		return envsubst.Eval("${v"+operator+"}", func(string) string { return value })
	}
}

// substring evaluates ${v:offset:length}. It counts characters, where Flux counts bytes.
func substring(value string, arguments []string) (string, error) {
	characters := []rune(value)
	start, ok := parseOffset(arguments[0])
	if !ok {
		return "", ErrBadOffset
	}
	if start < 0 {
		start = max(0, len(characters)+start)
	}
	end := len(characters)
	if len(arguments) > 1 {
		length, ok := parseOffset(arguments[1])
		switch {
		case !ok:
			return "", ErrBadOffset
		case length < 0:
			end += length
		default:
			end = min(end, start+length)
		}
	}
	if start >= end {
		return "", nil
	}
	return string(characters[start:end]), nil
}

// replace evaluates ${v/pattern/with} and its variants. It takes the pattern as plain text, as Flux does.
func replace(operator, value, pattern, with string, maxBytes int) (string, error) {
	switch {
	case operator == "/#" && strings.HasPrefix(value, pattern):
		return with + value[len(pattern):], nil
	case operator == "/%" && strings.HasSuffix(value, pattern):
		return value[:len(value)-len(pattern)] + with, nil
	case operator == "/" && pattern != "":
		return strings.Replace(value, pattern, with, 1), nil
	case operator == "//" && pattern != "":
		if len(value)+strings.Count(value, pattern)*(len(with)-len(pattern)) > maxBytes {
			return "", ErrTooLarge
		}
		return strings.ReplaceAll(value, pattern, with), nil
	default:
		return value, nil
	}
}

// trim removes the shortest (#, %) or longest (##, %%) prefix or suffix that
// matches a shell pattern. It uses a regular expression because the library's
// own trimming takes quadratic time and misreads [a-z] in a suffix.
func trim(operator, value, pattern string) string {
	var rest string // Its one group captures what stays.
	switch operator {
	case "#":
		rest = translate(pattern, ".*?") + "(.*)"
	case "##":
		rest = translate(pattern, ".*") + "(.*)"
	case "%":
		rest = "(.*)" + translate(pattern, ".*")
	default:
		rest = "(.*?)" + translate(pattern, ".*")
	}
	matcher, err := regexp.Compile("^(?s:" + rest + ")$")
	if err != nil {
		return value // A class such as [z-a] matches nothing.
	}
	if match := matcher.FindStringSubmatch(value); match != nil {
		return match[1]
	}
	return value
}

var patternPiece = regexp.MustCompile(`(?s)\\.|\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|.`)

func translate(pattern, star string) string {
	return patternPiece.ReplaceAllStringFunc(pattern, func(piece string) string {
		switch {
		case piece == "*":
			return star
		case piece == "?":
			return "."
		case strings.HasPrefix(piece, "[!"):
			return "[^" + piece[2:]
		case len(piece) > 1 && piece[0] == '[':
			return piece
		case len(piece) > 1 && piece[0] == '\\':
			return regexp.QuoteMeta(piece[1:])
		default:
			return regexp.QuoteMeta(piece)
		}
	})
}
