package report

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// GitHub returns workflow commands, which GitHub shows on the source lines.
func (r Report) GitHub() Output {
	var text strings.Builder
	for _, d := range r.Diagnostics {
		properties := ""
		if d.File != "" {
			properties = "file=" + escapeProperty.Replace(Printable(d.File)) + ","
		}
		if d.Line > 0 {
			properties += fmt.Sprintf("line=%d,col=%d,", d.Line, d.Column)
		}
		fmt.Fprintf(&text, "::%s %stitle=%s::%s\n", d.Severity, properties, d.Rule, escapeMessage.Replace(fullMessage(d)))
	}
	return Output{Annotations: text.String(), Data: Inert(r.dataText()), Messages: r.closing()}
}

// Inert returns whole lines in a form that GitHub's runner prints, and never takes for commands.
func Inert(lines string) string {
	if lines == "" {
		return ""
	}
	return fenced("::stop-commands::%[1]x\n%[2]s::%[1]x::\n", lines)
}

// command matches a line in either of the runner's two spellings of a command.
var command = regexp.MustCompile(`(^|[\r\n])[\s\v\pZ\x{85}]*::.*::|##\[`)

// InertYAML is Inert for text that a program may read in place of the runner. It adds nothing unless a
// line looks like a command, and then uses the runner's older spelling, which is a comment in YAML.
func InertYAML(text string) string {
	if !command.MatchString(text) {
		return text
	}
	return fenced("##[stop-commands]%[1]x\n%[2]s\n##[%[1]x]\n", strings.TrimSuffix(strings.TrimPrefix(text, "\ufeff"), "\n"))
}

// fenced puts a text between two commands. The token that turns commands back on is the text's hash, which the text cannot
// contain.
func fenced(format, text string) string {
	return fmt.Sprintf(format, sha256.Sum256([]byte(text)), text)
}
