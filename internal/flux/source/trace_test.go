package source_test

import (
	"io/fs"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/testkit"
)

func TestASumChangesOnlyWithWhatWasAskedFor(t *testing.T) {
	const read, listed, rest = "-- a/read --\n1\n", "-- listed/x --\n", "-- a/unread --\n"
	traced := open(t, testkit.WriteTree(t, read+listed+rest), source.Packing{}).Traced()
	if _, err := traced.List("listed"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a", "a/read", "absent", "listed"} {
		_, _ = fs.Stat(traced.Extended().FS(), name) // Only the question counts.
	}
	before, err := traced.Trace().Sum(traced)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		files   string
		differs bool
	}{
		"the same files in another place":      {read + listed + rest, false},
		"a folder that was not listed shrinks": {read + listed, false},
		"a file that was only listed changes":  {read + listed + "2\n" + rest, false},
		"a file changes, and keeps its size":   {"-- a/read --\n2\n" + listed + rest, true},
		"a file is gone":                       {listed + rest, true},
		"a file is now ignored":                {read + listed + rest + "-- .sourceignore --\n/a/read\n", true},
		"a missing file appears":               {read + listed + rest + "-- absent --\n", true},
		"a listed folder grows":                {read + listed + rest + "-- listed/y --\n", true},
	} {
		after, err := traced.Trace().Sum(open(t, testkit.WriteTree(t, c.files), source.Packing{}))
		if err != nil || (after != before) != c.differs {
			t.Errorf("%s: the sum differs: %t, %v", name, after != before, err)
		}
	}
}
