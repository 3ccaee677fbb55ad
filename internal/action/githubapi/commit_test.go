package githubapi

import (
	"errors"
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

func TestACommitBuildsEachTreeOnTheLastAndNamesNoAuthor(t *testing.T) {
	steps := []outdir.Step{
		{Action: outdir.Update, File: outdir.File{Name: "script", Data: []byte("a"), Executable: true}},
		{Action: outdir.Update, File: outdir.File{Name: "zero", Data: []byte{0}}},
		{Action: outdir.Update, File: outdir.File{Name: "latin1", Data: []byte{0xff}}},
		{Action: outdir.Update, File: outdir.File{Name: "empty"}},
		{Action: outdir.Remove, File: outdir.File{Name: "gone"}},
	}
	client := expecting(t,
		exchange{"POST git/trees", `{"base_tree":"t0","tree":[{"path":"gone","mode":"100644","type":"blob","sha":null}]}`, 201, `{"sha":"t1"}`},
		exchange{"POST git/blobs", `{"content":"AA==","encoding":"base64"}`, 201, `{"sha":"b1"}`},
		exchange{"POST git/blobs", `{"content":"/w==","encoding":"base64"}`, 201, `{"sha":"b2"}`},
		exchange{"POST git/blobs", `{"content":"","encoding":"base64"}`, 201, `{"sha":"b3"}`},
		exchange{"POST git/trees", `{"base_tree":"t1","tree":[
			{"path":"script","mode":"100755","type":"blob","content":"a"},
			{"path":"zero","mode":"100644","type":"blob","sha":"b1"},
			{"path":"latin1","mode":"100644","type":"blob","sha":"b2"},
			{"path":"empty","mode":"100644","type":"blob","sha":"b3"}]}`, 201, `{"sha":"t2"}`},
		exchange{"POST git/commits", `{"message":"M","tree":"t2","parents":["c0"]}`, 201, `{"sha":"c1","verification":{"verified":true}}`},
	)
	if got, err := client.Commit(t.Context(), "c0", "t0", "M", steps); got != "c1" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestACommitThatIsRefusedDiffersFromOneThatIsNotSigned(t *testing.T) {
	steps := []outdir.Step{{Action: outdir.Remove, File: outdir.File{Name: "gone"}}}
	tree := exchange{"POST git/trees", "", 201, `{"sha":"t1"}`}
	commit := func(status int, answer string) exchange {
		return exchange{"POST git/commits", `{"message":"M","tree":"t1"}`, status, answer}
	}
	for name, c := range map[string]struct {
		exchanges []exchange
		want      error
	}{
		"no tree":         {[]exchange{{tree.request, "", 403, `{}`}}, ErrNoCommit},
		"no commit":       {[]exchange{tree, commit(403, `{}`)}, ErrNoCommit},
		"no signature":    {[]exchange{tree, commit(201, `{"sha":"c1","verification":{"verified":false}}`)}, ErrNotSigned},
		"no verification": {[]exchange{tree, commit(201, `{"sha":"c1"}`)}, ErrNotSigned},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := expecting(t, c.exchanges...).Commit(t.Context(), "", "t0", "M", steps)
			if got != "" || !errors.Is(err, c.want) || IsDenied(err) != errors.Is(c.want, ErrNoCommit) {
				t.Errorf("got %q and %v, want %v", got, err, c.want)
			}
		})
	}
}
