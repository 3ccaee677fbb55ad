//go:build linux || darwin

package outdir

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

func TestOnlyAbandonedStagesAreRemoved(t *testing.T) {
	parent := testkit.WriteTree(t, "-- "+stagePrefix+"killed/a --\n-- other/a --\n")
	running := &Plan{Steps: []Step{{Action: Add, File: File{Name: "a"}}}}
	err := running.stage(parent, func(stage string) error {
		plan, err := Compare(filepath.Join(parent, "out"), nil, nil)
		if err == nil {
			err = plan.Apply()
		}
		want := []string{filepath.Base(stage) + "/a", "other/a", "out/" + ListName}
		if got := slices.Sorted(maps.Keys(testkit.ReadTree(t, parent))); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
