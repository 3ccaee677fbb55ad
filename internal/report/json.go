package report

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
)

func (r Report) json() Output {
	if r.Diagnostics == nil {
		r.Diagnostics = fault.List{}
	}
	return Output{Messages: r.closing(), Data: JSON(struct {
		Version int `json:"version"`
		Report
	}{1, r})}
}

// JSON returns a value as the indented JSON of our reports.
func JSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // A report holds only strings, whole numbers and booleans, which always encode.
	// The encoder lets some characters through that steer a terminal. They occur only in strings.
	var escaped strings.Builder
	for _, c := range text.String() {
		if c != '\n' && isUnsafe(c) {
			fmt.Fprintf(&escaped, `\u%04x`, c)
		} else {
			escaped.WriteRune(c)
		}
	}
	return escaped.String()
}
