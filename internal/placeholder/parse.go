package placeholder

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/drone/envsubst/parse"
)

// emptyPattern stands in for the missing pattern of ${v/#/x} and ${v/%/x},
// which the parser refuses. It is a Unicode non-character.
const emptyPattern = "\uffff"

var missingPattern = regexp.MustCompile(`(\$\{[\pL\p{Nd}_]+/[#%])/`)

// parseExpression returns nil unless text is exactly one valid expression.
func parseExpression(text string) *parse.FuncNode {
	if len(text) > len("${}") && ValidName(text[len("${"):len(text)-1]) {
		return &parse.FuncNode{Param: text[len("${") : len(text)-1]}
	}
	if strings.Contains(text, "/") {
		text = missingPattern.ReplaceAllString(text, "${1}"+emptyPattern+"/")
	}
	tree, err := parse.Parse(text)
	if err != nil {
		return nil
	}
	expression, ok := tree.Root.(*parse.FuncNode)
	if !ok || !checkExpression(expression) {
		return nil
	}
	return expression
}

// checkExpression refuses what the parser lets through and bash does not.
func checkExpression(expression *parse.FuncNode) bool {
	if expression.Name == ",^" || expression.Name == "^," {
		return false
	}
	for _, argument := range expression.Args {
		switch argument := argument.(type) {
		case *parse.FuncNode:
			if !checkExpression(argument) {
				return false
			}
		case *parse.TextNode:
			if argument.Value == emptyPattern {
				argument.Value = ""
			}
			if _, ok := parseOffset(argument.Value); expression.Name == ":" && !ok {
				return false
			}
		}
	}
	return true
}

// parseOffset reads a whole number, and bash's two ways to write a negative offset: " -2" and "(-2)".
func parseOffset(text string) (int, bool) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		text = text[1 : len(text)-1]
	}
	offset, err := strconv.ParseInt(text, 10, 32)
	return int(offset), err == nil
}

// NameAdvice says how to mend a name that is not valid.
const NameAdvice = "use only letters, digits and _, and no digit first"

// ValidName reports whether Flux accepts name for a variable.
func ValidName(name string) bool {
	for i, c := range name {
		if isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_'; !isLetter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}

// CheckName returns an error that quotes the name, unless it is valid.
func CheckName(name string) error {
	if ValidName(name) {
		return nil
	}
	return fmt.Errorf("%q is not a variable name: %s", name, NameAdvice)
}
