package accept_test

import (
	"testing"

	"github.com/flux-transform/flux-transform/internal/config/accept"
	"github.com/flux-transform/flux-transform/transform"
)

func TestWhatIsAccepted(t *testing.T) {
	for _, c := range []struct {
		entry, line string
		want        bool
	}{
		{"undefined", "", true},
		{"skipped", "", false},
		{"undefined:apps", "", true},
		{"undefined:./apps/*/a.yaml", "", true},
		{"undefined:app", "", false},
		{"undefined:*.yaml", "", false},
		{"", "a: b # flux-transform: ignore skipped, undefined", true},
		{"", "a: b # flux-transform: ignore undefined-too", false},
		{"", "a: b#flux-transform: ignore undefined", false},
	} {
		d := transform.Diagnostic{Place: transform.Place{File: "apps/web/a.yaml"}, Rule: "undefined", Source: c.line}
		if got := accept.Accepts([]string{c.entry})(d); got != c.want {
			t.Errorf("%q and %q: got %t", c.entry, c.line, got)
		}
	}
}
