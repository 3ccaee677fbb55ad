package tree_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/transform"
)

func TestStandardInputIsReadNoFurtherThanItsLimit(t *testing.T) {
	for text, c := range map[string]struct{ entries, faults, unread int }{"1234": {1, 0, 0}, "12345": {0, 1, 0}, "12345678": {0, 1, 3}} {
		stdin := strings.NewReader(text)
		entries, faults := tree.Read([]string{tree.Stdin, tree.Stdin}, tree.Options{Stdin: stdin, Limits: transform.Limits{FileBytes: 4}})
		if len(entries) != c.entries || len(faults) != c.faults || stdin.Len() != c.unread {
			t.Errorf("%s: got %+v and %v, with %d bytes unread", text, entries, faults, stdin.Len())
		}
	}
}

func TestTheLimitOnFilesAlsoBoundsFoldersAndIsReportedOnce(t *testing.T) {
	for files, want := range map[string]int{
		"-- a/1 --\n-- a/2 --\n":               0,
		"-- 1 --\n-- 2 --\n-- 3 --\n-- 4 --\n": 1,
		"-- a/b/c/d/1 --\n":                    1,
	} {
		_, faults := tree.Read([]string{testkit.WriteTree(t, files)}, tree.Options{Limits: transform.Limits{Files: 2}})
		if len(faults) != want || want > 0 && !strings.Contains(faults[0].Message, "too many files") {
			t.Errorf("%q: got %v", files, faults)
		}
	}
}
