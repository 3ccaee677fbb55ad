package report

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// WriteGitHub writes workflow commands, which GitHub shows on the source lines.
func WriteGitHub(report Report, streams Streams) error {
	var text strings.Builder
	for _, d := range report.Diagnostics {
		properties := ""
		if d.File != "" {
			properties = "file=" + escapeProperty.Replace(Printable(d.File)) + ","
		}
		if d.Line > 0 {
			properties += fmt.Sprintf("line=%d,col=%d,", d.Line, d.Column)
		}
		fmt.Fprintf(&text, "::%s %stitle=%s::%s\n", d.Severity, properties, d.Rule, escapeMessage.Replace(fullMessage(d)))
	}

	// The runner reads the two streams side by side, and would drop an annotation that came while commands are off.
	_, err := io.WriteString(streams.Messages, text.String())
	return errors.Join(err, streams.write(Inert(dataText(report)), "", report.Coverage))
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
