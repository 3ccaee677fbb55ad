package placeholder

import (
	"regexp"
	"strings"
)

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
