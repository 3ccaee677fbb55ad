package report

import (
	"encoding/json"

	"github.com/flux-transform/flux-transform/transform"
)

func writeJSON(report Report, streams Streams) error {
	if report.Diagnostics == nil {
		report.Diagnostics = []transform.Diagnostic{}
	}
	encoder := json.NewEncoder(streams.Data)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Version int `json:"version"`
		Report
	}{1, report})
}
