package vars

import (
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// The dotenv libraries expand $NAME inside values, which would corrupt
// passwords, and their errors quote the line. Hence this parser.

var (
	assignment  = regexp.MustCompile(`^[ \t]*(?:export[ \t]+)?([^\s=:"'{\[#]+)[ \t]*=`)
	ignoredLine = regexp.MustCompile(`^[ \t]*(#.*)?(\n|$)`)
	quotedValue = regexp.MustCompile(`^[ \t]*("(?s:\\.|[^"\\])*"|'[^']*')[ \t]*(?:#.*)?(\n|$)`)
	lineComment = regexp.MustCompile(`[ \t]#`)
	unescape    = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\$`, "$", `\\`, `\`)
)

var withLineFeeds = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace

func isDotenv(text string) bool {
	if strings.Contains(text, "\x00") {
		return false // The YAML reader names the encoding.
	}
	for line := range strings.Lines(withLineFeeds(text)) {
		if !ignoredLine.MatchString(line) {
			return assignment.MatchString(line)
		}
	}
	return false
}

func (r *reader) readDotenv(text string) {
	text = withLineFeeds(text)
	for at := (yamledit.Position{Line: 1, Column: 1}); text != ""; {
		text = strings.TrimPrefix(text, "\ufeff") // Files that were joined keep theirs.
		length := r.readAssignment(text, at)
		at, text = at.Advance(text[:length]), text[length:]
	}
}

// readAssignment reads from the start of a line, and returns how far it got.
func (r *reader) readAssignment(text string, at yamledit.Position) int {
	line, _, _ := strings.Cut(text, "\n")
	length := min(len(line)+1, len(text))
	name := assignment.FindStringSubmatch(line)
	if name == nil {
		if !ignoredLine.MatchString(line) {
			r.fail(at, "the line is not NAME=value", "put a value of several lines in double quotes, and start a comment with #")
		}
		return length
	}

	value := line[len(name[0]):]
	if trimmed := strings.TrimLeft(value, " \t"); strings.HasPrefix(trimmed, `"`) || strings.HasPrefix(trimmed, "'") {
		quoted := quotedValue.FindStringSubmatch(text[len(name[0]):])
		if quoted == nil {
			r.fail(at, "the quoted value is not closed, or text follows it", `write a " inside double quotes as \"`)
			return length
		}
		value, length = quoted[1][1:len(quoted[1])-1], len(name[0])+len(quoted[0])
		if trimmed[0] == '"' {
			value = unescape.Replace(value)
		}
	} else {
		value = r.withoutComment(value, at)
		if isExported := len(strings.Fields(strings.TrimSuffix(name[0], "="))) > 1; isExported && strings.ContainsAny(value, " \t;\\\"'") {
			r.faults.Warn(fault.At(r.Path, at), rules.VarsFile, "the value is taken as it is written, and a shell would split or unquote it",
				"put all of it in quotes, and each variable on a line of its own")
		}
	}
	r.define(name[1], transform.Variable{Value: value}, at)
	return length
}

func (r *reader) withoutComment(value string, at yamledit.Position) string {
	if span := lineComment.FindStringIndex(value); span != nil {
		if comment := value[span[1]:]; comment != "" && comment[0] != ' ' {
			r.faults.Warn(fault.At(r.Path, at), rules.VarsFile, "the text from # on is read as a comment",
				"quote the value if that is part of it, or else put a space after the #")
		}
		value = value[:span[0]]
	}
	return strings.Trim(value, " \t")
}
