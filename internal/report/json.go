package report

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
)

func writeJSON(report Report, streams Streams) error {
	if report.Diagnostics == nil {
		report.Diagnostics = fault.List{}
	}
	data, err := JSON(struct {
		Version int `json:"version"`
		Report
	}{1, report})
	if err != nil {
		return err
	}
	return streams.write(data, "", report.Coverage)
}

// JSON returns a value as the indented JSON of our reports.
func JSON(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	// The encoder lets some characters through that steer a terminal. They occur only in strings.
	var escaped strings.Builder
	for _, c := range text.String() {
		if c != '\n' && isUnsafe(c) {
			fmt.Fprintf(&escaped, `\u%04x`, c)
		} else {
			escaped.WriteRune(c)
		}
	}
	return escaped.String(), err
}
