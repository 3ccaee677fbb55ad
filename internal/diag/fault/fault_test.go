package fault_test

import (
	"fmt"
	"io"
	"math"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/transform"
)

func TestEachFrontEndWordsAFix(t *testing.T) {
	for _, c := range []struct {
		format          string
		terms           []advice.Term
		asFlags, asKeys string
	}{
		{"100%s", nil, "100%s", "100%s"},
		{"use %s", []advice.Term{advice.Option("fetch", "")}, "use --fetch", "use <fetch>"},
		{"%s", []advice.Term{advice.Pass("undefined", "keep")}, "pass --undefined keep", "<undefined>"},
		{"%s", []advice.Term{advice.Command("build", "")}, "`flux-transform build`", "<build>"},
		{"%s: %s", []advice.Term{advice.Text("%d"), advice.Command("copy", "save")}, "%d: `flux-transform copy --save`", "%d: <copy>"},
	} {
		var faults fault.List
		faults.Error(transform.Place{}, "rule", "message", c.format, c.terms...)
		worded := faults.In(func(term advice.Term) string { return "<" + term.Name + ">" })
		if faults[0].Fix != c.asFlags || worded[0].Fix != c.asKeys {
			t.Errorf("%s: got %q and %q", c.asFlags, faults[0].Fix, worded[0].Fix)
		}
	}
}

func TestAPlainFixReplacesOneWithTerms(t *testing.T) {
	var faults fault.List
	faults.Error(transform.Place{}, "rule", "message", "use %s", advice.Option("fetch", ""))
	fault.SetFix(faults.Last(), "wait")
	if got := faults.In(advice.Flags)[0].Fix; got != "wait" {
		t.Errorf("got %q", got)
	}
}

func TestAKilledWorkerNamesItsLimit(t *testing.T) {
	for err, want := range map[error]string{
		fmt.Errorf("wrapped: %w", worker.ErrTime): "the build " + worker.ErrTime.Error() + ": the limit buildSeconds is 7",
		worker.ErrMemory: "the build " + worker.ErrMemory.Error() + ": the limit buildMemory is 9",
		io.EOF:           "",
	} {
		var faults fault.List
		isKilled := faults.Killed(transform.Place{}, "the build", err, transform.Limits{BuildSeconds: 7, BuildMemory: 9})
		if isKilled != (want != "") || faults.Failed() != isKilled || isKilled && faults[0].Message != want {
			t.Errorf("%v: got %v", err, faults)
		}
	}
}

func TestAHugeTimeLimitDoesNotOverflow(t *testing.T) {
	if got := fault.WorkerLimits(transform.Limits{BuildSeconds: math.MaxInt}).Time; got.Hours() < 24 {
		t.Errorf("got %v", got)
	}
}
