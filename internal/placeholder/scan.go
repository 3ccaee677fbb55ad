// Package placeholder finds and evaluates Flux's ${…} expressions in text.
//
// github.com/drone/envsubst parses each expression. It never sees the text
// around one, where it would eat backslashes.
package placeholder

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/drone/envsubst/parse"
)

// Kind tells the sorts of token apart.
type Kind uint8

// The sorts of token.
const (
	// Expression is a well-formed ${…}.
	Expression Kind = iota
	// Escape is $$, which stands for one $.
	Escape
	// Malformed starts with ${ and is not an expression.
	Malformed
)

// Token is one piece of text that substitution would replace.
type Token struct {
	Kind Kind
	// Start and End are byte offsets in the scanned text.
	Start, End int
	// Text is the token as written.
	Text string
	// Name is the variable that the token starts with, even if it is malformed.
	Name string

	expression *parse.FuncNode
}

// ErrTooDeep is the error for placeholders that nest past the limit.
var ErrTooDeep = errors.New("placeholders nest too deeply")

var leadingName = regexp.MustCompile(`^\$\{[#!]?([\pL\p{Nd}_]+)`)

// Present reports whether substitution could change text.
func Present(text string) bool {
	return strings.Contains(text, "${") || strings.Contains(text, "$$")
}

// Scan returns the tokens of text, in order.
func Scan(text string, maxDepth int) ([]Token, error) {
	var tokens []Token
	for at := 0; ; {
		next := strings.IndexByte(text[at:], '$')
		if next < 0 {
			return tokens, nil
		}
		at += next
		switch {
		case strings.HasPrefix(text[at:], "$$"):
			tokens = append(tokens, Token{Kind: Escape, Start: at, End: at + 2, Text: "$$"})
			at += 2
		case strings.HasPrefix(text[at:], "${"):
			token, err := At(text, at, maxDepth)
			if err != nil {
				return nil, err
			}
			tokens = append(tokens, token)
			at = token.End
		default:
			at++
		}
	}
}

// All returns the outermost placeholders in text, well-formed or not, however deep they nest. It leaves escapes out.
func All(text string) []Token {
	tokens, _ := Scan(text, len(text)) // It cannot be deeper than it is long.
	return slices.DeleteFunc(tokens, func(t Token) bool { return t.Kind == Escape })
}

var nameOrEscape = regexp.MustCompile(`\$\$|\$\{#?(\w+)`)

// FirstUse returns the name of the first variable in text that isWanted takes, or "". One in another's default counts too.
func FirstUse(text string, isWanted func(name string) bool) string {
	for _, token := range All(text) {
		for _, match := range nameOrEscape.FindAllStringSubmatch(token.Text, -1) {
			if token.Kind == Expression && match[1] != "" && isWanted(match[1]) {
				return match[1]
			}
		}
	}
	return ""
}

// At reads the token whose ${ is at start.
func At(text string, start, maxDepth int) (Token, error) {
	length, err := balancedLength(text[start:], maxDepth)
	if err != nil {
		return Token{}, err
	}
	token := Token{Kind: Expression, Start: start, Text: text[start : start+length]}
	token.expression = parseExpression(token.Text)
	if token.expression != nil {
		token.Name = token.expression.Param
	} else {
		token.Kind = Malformed
		name := leadingName.FindStringSubmatch(text[start:])
		if name != nil {
			token.Name = name[1]
		}
		// A stray ${ must not hide the placeholders that follow it.
		if name == nil || length == 0 || strings.Contains(token.Text, "\n") {
			token.Text = "${"
		}
	}
	token.End = start + len(token.Text)
	return token, nil
}

// balancedLength returns the length up to the matching }, or 0 if there is none.
func balancedLength(text string, maxDepth int) (int, error) {
	depth := 0
	for i := range len(text) {
		switch {
		case text[i] == '{' && i > 0 && text[i-1] == '$':
			depth++
			if depth > maxDepth {
				return 0, ErrTooDeep
			}
		case text[i] == '}':
			if depth--; depth == 0 {
				return i + 1, nil
			}
		}
	}
	return 0, nil
}
