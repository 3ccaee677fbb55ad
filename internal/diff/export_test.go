package diff

import (
	"fmt"
	"strings"
)

// List returns one line for each object, with its action and without its fields.
func (r Result) List() string {
	var text strings.Builder
	for _, change := range r.Objects {
		fmt.Fprintf(&text, "%-8s  %s\n", change.Action, change.headline())
	}
	return text.String()
}
