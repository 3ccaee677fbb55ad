package report

import (
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/remote/registry"
)

// Copies returns a line for each image that was sent, and one that counts them all.
func Copies(outcomes []registry.Outcome) string {
	var text strings.Builder
	var copied, failed int
	var bytes int64
	for _, outcome := range outcomes {
		bytes += outcome.Bytes
		switch {
		case outcome.Err != nil:
			failed++
		case outcome.Copied:
			copied++
			line := strings.TrimSuffix(outcome.Source+" -> "+outcome.Destination, " -> ")
			if outcome.TagLeft {
				line += " (by its digest; the tag stands for another)"
			}
			text.WriteString(Printable(line) + "\n")
		}
	}
	fmt.Fprintf(&text, "%d copied (%s), %d already there, %d failed\n", copied, Megabytes(bytes), len(outcomes)-copied-failed, failed)
	return text.String()
}

// Megabytes returns a size for people.
func Megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
