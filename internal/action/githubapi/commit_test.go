package githubapi

import (
	"slices"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
)

func TestBatchesAreBoundedAndRemovalsComeFirst(t *testing.T) {
	write := func(size int) outdir.Step {
		step := outdir.Step{Action: outdir.Update}
		step.Data = make([]byte, size)
		return step
	}
	remove := outdir.Step{Action: outdir.Remove}
	for name, c := range map[string]struct {
		steps []outdir.Step
		want  []int
	}{
		"removals apart":          {[]outdir.Step{write(1), remove, remove}, []int{2, 1}},
		"many files":              {slices.Repeat([]outdir.Step{write(1)}, maxBatchFiles+1), []int{maxBatchFiles, 1}},
		"many bytes":              {[]outdir.Step{write(maxBatchBytes - 1), write(1), write(1)}, []int{2, 1}},
		"a file beyond the bound": {[]outdir.Step{write(maxBatchBytes + 1), write(1), write(1)}, []int{1, 2}},
	} {
		var got []int
		for _, batch := range batches(c.steps) {
			got = append(got, len(batch))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got batches of %v, want %v", name, got, c.want)
		}
	}
}
