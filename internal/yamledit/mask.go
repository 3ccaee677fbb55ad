package yamledit

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/flux-transform/flux-transform/internal/placeholder"
)

// Masking hides from the parser what it would choke on. Each character is
// swapped for exactly one other, and the parser's columns count characters,
// so every position stays valid.
const (
	// maskBase is the start of a private-use plane: c is hidden as maskBase+c.
	maskBase = 0xF0000
	// filler pads a replacement, and stands for nothing.
	filler = string(rune(maskBase))
	// maskLead is how all masked characters start in UTF-8.
	maskLead = "\xf3\xb0"
	// structural are the characters that end or break a plain scalar.
	structural = "{}[],:#?"
	// maskDepth only bounds the work; substitution has its own limit.
	maskDepth = 1024
)

var (
	versionDirective = regexp.MustCompile(`(?m)^%YAML[ \t]`)
	jsonEscape       = regexp.MustCompile(`\\\\|\\/|\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2})`)
)

// maskable reports whether text is free of the characters that masks use.
func maskable(text string) bool {
	return !strings.Contains(text, maskLead) && !strings.Contains(text, `\U000F`) && !strings.Contains(text, `\U000f`)
}

// maskPlaceholders makes [a, ${B}] and ${A:-x: y} parse as their authors mean them.
func maskPlaceholders(text string, hide func(rune) rune) string {
	if !strings.Contains(text, "${") {
		return text
	}
	var masked strings.Builder
	masked.Grow(len(text) + len(text)/8)
	for line := range strings.Lines(text) {
		for {
			start := strings.Index(line, "${")
			if start < 0 {
				break
			}
			token, err := placeholder.At(line, start, maskDepth)
			if err != nil {
				break
			}
			masked.WriteString(line[:start])
			line = line[token.End:]
			if token.Kind == placeholder.Malformed && (token.Text == "${" || strings.ContainsAny(token.Text, `"' `)) {
				masked.WriteString(token.Text)
				continue
			}
			for _, c := range token.Text {
				if strings.ContainsRune(structural, c) {
					c = hide(c)
				}
				masked.WriteRune(c)
			}
		}
		masked.WriteString(line)
	}
	return masked.String()
}

// maskDirective turns %YAML into a comment: the parser refuses version 1.2.
func maskDirective(text string) string {
	if !strings.HasPrefix(firstContentLine(text), "%") {
		return text
	}
	return versionDirective.ReplaceAllLiteralString(text, "#YAML ")
}

// Portable is for another parser, which would refuse %YAML 1.2, and the byte
// order marks of files that were joined. Every line and column stays valid.
func Portable(stream string) string {
	if !strings.Contains(stream, "%YAML") && !strings.Contains(stream, byteOrderMark) {
		return stream
	}
	var masked strings.Builder
	for _, source := range Split(stream) {
		masked.WriteString(maskDirective(strings.TrimPrefix(source.Text, byteOrderMark)))
	}
	return masked.String()
}

// maskJSON respells the parts of JSON that the parser does not know: \/, surrogate
// pairs, and tabs outside the outermost brackets.
func maskJSON(text string) string {
	start := len(text) - len(strings.TrimLeft(text, " \t\r\n"))
	end := max(start, len(strings.TrimRight(text, " \t\r\n")))
	body := text[start:end]
	if strings.Contains(body, `\`) {
		body = jsonEscape.ReplaceAllStringFunc(body, func(pair string) string {
			switch pair {
			case `\\`:
				return pair
			case `\/`:
				return "/" + filler
			}
			high, _ := strconv.ParseUint(pair[2:6], 16, 16)
			low, _ := strconv.ParseUint(pair[8:], 16, 16)
			return fmt.Sprintf(`\U%08X`, utf16.DecodeRune(rune(high), rune(low))) + filler + filler
		})
	}
	return strings.ReplaceAll(text[:start], "\t", " ") + body + strings.ReplaceAll(text[end:], "\t", " ")
}

func unmask(value string) string {
	if !strings.Contains(value, maskLead) {
		return value
	}
	return strings.Map(func(c rune) rune {
		switch {
		case c == maskBase:
			return -1
		case c > maskBase && c < maskBase+0x80:
			return c - maskBase
		default:
			return c
		}
	}, value)
}
