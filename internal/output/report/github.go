package report

import (
	"crypto/sha256"
	"fmt"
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

	return streams.write(Inert(dataText(report)), text.String(), report.Coverage)
}

// Inert returns whole lines in a form that GitHub's runner prints, and never takes for commands.
func Inert(lines string) string {
	if lines == "" {
		return ""
	}
	// The token that turns commands back on is the hash of the text, which the text cannot contain.
	return fmt.Sprintf("::stop-commands::%[1]x\n%[2]s::%[1]x::\n", sha256.Sum256([]byte(lines)), lines)
}
