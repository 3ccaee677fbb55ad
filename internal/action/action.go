// Package action is the GitHub Action. It runs the jobs that the CLI would,
// commits their output, and reports in the runner's terms.
package action

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/sethvargo/go-githubactions"

	"github.com/flux-transform/flux-transform/internal/action/publish"
	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/transform"
)

// run is one run of the Action.
type run struct {
	inputs
	runner   *githubactions.Action
	workflow workflow
	workers  *worker.Pool
	// credentials must reach neither the output nor a message.
	credentials secret.Values

	// head, if set, has the files to render, in place of the checkout.
	head *job.Revision
	// remotes were opened to fetch commits.
	remotes []*publish.Remote

	jobs []config.Settings
	// folders has the output folder of each job, from the top of the repository, once the checkout is open.
	folders []string
	results job.Results
	// faults are those that belong to no job.
	faults fault.List

	// differing are the jobs whose differences were published, written or, in a check, found.
	differing              job.Results
	commit, pullRequestURL string
	// compared is the result of the input diff.
	compared *diff.Result
	// verdict is one sentence on what happened.
	verdict string
}

// Main runs the Action in this process, and returns its exit code.
func Main(version string) int {
	job.ServeWorker()
	// The runner sends these when a workflow is cancelled.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r := &run{runner: githubactions.New(), workers: worker.NewGrowingPool()}
	defer r.workers.Close()
	r.runner.Infof("flux-transform %s", cmp.Or(version, "(built from source)"))
	r.prepare()
	if !r.failed() {
		err := r.execute(ctx)
		if err != nil && !errors.Is(err, errRender) {
			r.faults.Error(transform.Place{}, rules.Publish, err.Error(), r.fixFor(err))
		}
	}
	err := r.finish(ctx)
	if err != nil || r.failed() {
		return 1
	}
	return 0
}

func (r *run) failed() bool { return r.faults.Failed() || r.results.Failed() }

// prepare reads the inputs and the config file, and adds a fault for what is wrong in them.
func (r *run) prepare() {
	var inputErr, workflowErr error
	r.inputs, inputErr = readInputs(r.runner.GetInput)
	r.workflow, workflowErr = readWorkflow(r.runner)
	r.credentials = credentialsOf(r.token, r.workflow.token)

	file, faults := job.LoadConfig(cmp.Or(r.config, config.FileName), r.config != "")
	err := errors.Join(inputErr, workflowErr)
	r.faults = faults
	if err == nil && faults == nil {
		r.jobs, err = r.selectJobs(file)
	}
	if err != nil {
		for _, message := range lines(err.Error()) {
			r.faults.Error(transform.Place{}, rules.ActionInput, message, "")
		}
	}
}

// execute does what the inputs ask for: diff, commit, check or write.
func (r *run) execute(ctx context.Context) error {
	defer r.cleanUp()
	if r.diff {
		return r.showDiff(ctx)
	}
	if r.push && !r.check {
		return r.publish(ctx)
	}
	previous, err := r.otherBranch(ctx)
	if err != nil {
		return err
	}
	if r.check {
		r.compare(ctx, previous)
	} else {
		r.write(ctx, previous)
	}
	return nil
}

// compare fails unless the output folders are up to date: those in previous, or if that is nil the checkout's.
func (r *run) compare(ctx context.Context, previous []fs.FS) {
	r.render(ctx, previous)
	if previous == nil {
		r.acceptUnsealed(ctx)
	}
	r.results.RequireUpToDate("render it with flux-transform and commit it, or run the Action without check")
	r.differing, r.verdict = r.results, "The output is up to date."
}

// write renders into the workspace, for later steps. The differences are those from previous, if it is set.
func (r *run) write(ctx context.Context, previous []fs.FS) {
	r.render(ctx, nil)
	r.differing, r.verdict = r.results.Write(ctx), "The output is in the workspace. Nothing was committed."
	if previous != nil && !r.failed() {
		r.render(ctx, previous)
		r.differing = r.results
	}
}

// inInputTerms names options and commands as the inputs of a workflow's step.
func inInputTerms(term advice.Term) string {
	switch {
	case term == advice.Command("build", "recursive"):
		return "`mode: recursive`"
	case term.Kind == advice.IsCommand && term.Value == "":
		return "`mode: " + term.Name + "`"
	case term.Kind == advice.IsCommand:
		return "`mode: " + term.Name + "` with the input " + term.Value
	case term.Kind == advice.IsOrder:
		return "set " + inInputTerms(advice.Option(term.Name, term.Value))
	case term.Name == "var":
		return inInputTerms(advice.Option("vars", term.Value))
	case term.Value == "", term.Name == "root":
		return strings.TrimSpace("the input " + term.Name + " " + term.Value)
	default:
		return "`" + term.Name + ": " + term.Value + "`"
	}
}
