package report

import (
	"encoding/json"
	"strings"

	"github.com/flux-transform/flux-transform/transform"
)

func writeJSON(report Report, streams Streams) error {
	if report.Diagnostics == nil {
		report.Diagnostics = []transform.Diagnostic{}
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
	return text.String(), err
}
