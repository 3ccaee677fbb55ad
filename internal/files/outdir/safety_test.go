package outdir_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/testkit"
)

func mustPlan(t *testing.T, dir string, files ...outdir.File) *outdir.Plan {
	t.Helper()
	plan, err := outdir.Compare(t.Context(), dir, files, nil)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func checkNoStage(t *testing.T, dir string) {
	t.Helper()
	for _, folder := range []string{dir, filepath.Dir(dir)} {
		if stages, _ := filepath.Glob(filepath.Join(folder, ".flux-transform.stage-*")); stages != nil {
			t.Errorf("left behind: %q", stages)
		}
	}
}

func needUnix(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("folders have neither locks nor modes")
	}
}

func TestRunsAtOnceLeaveTheOutputOfOne(t *testing.T) {
	for name, archive := range map[string]string{"missing": "", "plain": "-- deep/out/mine --\n", "git": "-- deep/out/.git/HEAD --\n"} {
		t.Run(name, func(t *testing.T) {
			for range 5 {
				root := testkit.WriteTree(t, archive)
				dir, before := filepath.Join(root, "deep", "out"), len(testkit.ReadTree(t, root))
				var runs sync.WaitGroup
				for run := range 4 {
					files := map[string]string{}
					for i := range 10 {
						files[fmt.Sprint("shared/", i)], files[fmt.Sprint(run, "/", i)] = fmt.Sprint(run), fmt.Sprint(run)
					}
					runs.Go(func() {
						if err := errors.Join(apply(dir, files), apply(dir, files)); err != nil {
							t.Error(err)
						}
					})
				}
				runs.Wait()
				got := testkit.ReadTree(t, root)
				last := got["deep/out/shared/0"]
				ofLast := slices.DeleteFunc(slices.Collect(maps.Values(got)), func(data string) bool { return data != last })
				if len(ofLast) != 20 || len(got) != before+21 || !strings.Contains(got["deep/out/"+outdir.ListName], `"`+last+`/0"`) {
					t.Fatalf("got %q", got)
				}
				checkNoStage(t, dir)
			}
		})
	}
}

func TestApplyComparesAgain(t *testing.T) {
	eachWay(t, func(t *testing.T, dir string) {
		t.Helper()
		plan := mustPlan(t, dir, outdir.File{Name: "same"})
		err := errors.Join(apply(dir, map[string]string{"other": "x"}), plan.Apply(t.Context()))
		got := testkit.ReadTree(t, dir)
		if _, hasSame := got["same"]; err != nil || !hasSame || got["other"] != "" {
			t.Errorf("got %v and %q", err, got)
		}
	})
}

// countdown is a context that is cancelled once it has been asked a number of times.
type countdown struct {
	context.Context
	cancel func()
	left   int
}

func (c *countdown) Err() error {
	c.left--
	if c.left < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

func cancelledAfter(t *testing.T, checks int) context.Context {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return &countdown{ctx, cancel, checks}
}

func TestCancellingAtAnyPointLeavesTheFolder(t *testing.T) {
	eachWay(t, func(t *testing.T, dir string) {
		t.Helper()
		before := testkit.ReadTree(t, dir)
		for checks := 0; ; checks++ {
			err := mustPlan(t, dir, outdir.File{Name: "x"}, outdir.File{Name: "y/z"}).Apply(cancelledAfter(t, checks))
			checkNoStage(t, dir)
			if err == nil && checks > 5 {
				return
			}
			if !errors.Is(err, context.Canceled) || !maps.Equal(before, testkit.ReadTree(t, dir)) {
				t.Fatalf("after %d checks: got %v and %q", checks, err, testkit.ReadTree(t, dir))
			}
		}
	})
}

func TestOnlyAbandonedStagesAreRemoved(t *testing.T) {
	needUnix(t)
	parent := testkit.WriteTree(t, "-- .flux-transform.stage-x/a --\n")
	dir := filepath.Join(parent, "out")
	plan, otherRun := mustPlan(t, dir), flock.New(parent, flock.SetFlag(os.O_RDONLY))
	if err := otherRun.Lock(); err != nil {
		t.Fatal(err)
	}
	err := plan.Apply(cancelledAfter(t, 5))
	if got := testkit.ReadTree(t, parent); !errors.Is(err, context.Canceled) || !maps.Equal(got, map[string]string{".flux-transform.stage-x/a": ""}) {
		t.Errorf("while another run has the lock: got %v and %q", err, got)
	}
	if err := errors.Join(otherRun.Unlock(), plan.Apply(t.Context())); err != nil {
		t.Fatal(err)
	}
	checkNoStage(t, dir)
}

func TestReadOnlyFolders(t *testing.T) {
	needUnix(t)
	for folder, isRefused := range map[string]bool{".": true, "old": true, "theirs": false} {
		eachWay(t, func(t *testing.T, dir string) {
			t.Helper()
			before := testkit.ReadTree(t, dir)
			if err := os.Chmod(filepath.Join(dir, folder), 0o555); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = os.Chmod(filepath.Join(dir, folder), 0o755) })
			err := apply(dir, map[string]string{"new": "x"})
			if strings.Contains(fmt.Sprint(err), "read-only") != isRefused || maps.Equal(before, testkit.ReadTree(t, dir)) != isRefused {
				t.Errorf("%s: got %v and %q", folder, err, testkit.ReadTree(t, dir))
			}
			checkNoStage(t, dir)
		})
	}
}

func TestReplacingAForeignFileIsMarked(t *testing.T) {
	dir := testkit.WriteTree(t, "-- "+outdir.ListName+" --\n{\"version\": 1, \"files\": [\"ours\"]}\n-- ours --\n-- theirs --\n-- equal --\n")
	data := []byte("new")
	plan := mustPlan(t, dir, outdir.File{Name: "ours", Data: data}, outdir.File{Name: "theirs", Data: data},
		outdir.File{Name: "added", Data: data}, outdir.File{Name: "equal", Executable: true})
	marked := slices.DeleteFunc(plan.Steps, func(step outdir.Step) bool { return !step.ReplacesForeign })
	if len(marked) != 1 || marked[0].Name != "theirs" {
		t.Errorf("got %v", marked)
	}
}

func TestNamesThatMayHoldASecretAreNotShown(t *testing.T) {
	dir := testkit.WriteTree(t, "-- "+outdir.ListName+` --
{"version": 1, "files": ["job_hunter1.yaml", "job_plain.yaml"], "secret": ["job_hunter1.yaml"]}
-- job_hunter1.yaml --
-- job_plain.yaml --
-- job_hunter3.yaml/theirs --
`)
	plan := mustPlan(t, dir, outdir.File{Name: "a/pod_hunter2.yaml", Secret: true, NamedAfterObject: true}, outdir.File{Name: "my_file.yaml", Secret: true})
	var got []string
	for _, step := range plan.StepsIn("out")[1:] {
		got = append(got, strings.Fields(step.Diff())[0])
	}
	if want := []string{"out/a/pod_(secret).yaml", "out/job_(secret).yaml", "out/job_plain.yaml", "out/my_file.yaml"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	_, err := outdir.Compare(t.Context(), dir, []outdir.File{{Name: "job_hunter3.yaml", Secret: true, NamedAfterObject: true}}, nil)
	if err == nil || strings.Contains(err.Error(), "hunter") {
		t.Errorf("got %v", err)
	}
}
