package action

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/flux-transform/flux-transform/internal/action/githubapi"
	"github.com/flux-transform/flux-transform/internal/action/publish"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/transform"
)

// maxHeading is the room for the names of the inputs in a comment.
const maxHeading = 500

// showDiff compares the checkout with the base of its pull request, and comments on that.
func (r *run) showDiff(ctx context.Context) error {
	if r.workflow.pull.Number == 0 {
		return errors.New("diff needs a pull request; in a workflow that has other events too, set `diff: ${{ github.event_name == 'pull_request' }}`")
	}
	root, err := diff.RepositoryOf(r.jobs)
	if err != nil {
		return err
	}
	c, err := publish.OpenCheckout(ctx, root, os.Environ())
	if err != nil {
		return err
	}
	base, err := r.baseOf(ctx, c)
	if err != nil {
		return err
	}
	r.compared, r.results = diff.Run(ctx, diff.Request{
		Host: r.host(), Selection: r.selection(), Repository: c.Git, Base: base, Fetch: r.fetcher(c), Seals: true, Secrets: r.credentials,
	})
	r.verdict = fmt.Sprintf("Compared with %s. Nothing was committed.", base)
	if r.compared == nil || r.workflow.fromFork || ctx.Err() != nil {
		return ctx.Err()
	}
	err = r.comment(ctx, base)
	if githubapi.IsDenied(err) { // Dependabot's token, for one, is read-only.
		r.faults.Warn(transform.Place{}, rules.Publish, "the diff is only in the job's summary, since the token may not comment: "+err.Error(),
			"give the job `permissions: pull-requests: write`")
		return nil
	}
	return err
}

// baseOf returns the commit from which the checkout differs by the pull request alone.
func (r *run) baseOf(ctx context.Context, c *publish.Checkout) (string, error) {
	// The event's own base may be older than the one that GitHub has merged into.
	base, err := c.MergedInto(ctx, r.workflow.pull.Head.SHA)
	if base != "" || err != nil {
		return base, err
	}
	if r.workflow.EventName == "pull_request_target" && c.Commit == r.workflow.SHA {
		return "", errors.New("diff needs the pull request's files, and on pull_request_target the checkout lacks them; use the event pull_request")
	}
	remote, err := c.Connect(ctx, r.workflow.gitToken(r.token))
	if err != nil {
		return "", err
	}
	defer remote.Close()
	return remote.MergeBase(ctx, r.workflow.pull.Base.SHA)
}

func (r *run) comment(ctx context.Context, base string) error {
	pull := r.workflow.pull
	client, err := r.api(r.workflow.Repo())
	if err != nil {
		return err
	}
	current, err := client.HeadOf(ctx, pull.Number)
	if err != nil {
		return err
	}
	if current != pull.Head.SHA {
		r.verdict += " The pull request has a newer commit, so its comment was left as it is."
		return nil
	}

	heading, marker := r.describeUse()
	text := fmt.Sprintf("### What %s does to the cluster\n\nCompared with %s.\n\n", pull.Head.SHA, base) +
		diff.CodeBlock("text", heading, maxHeading) + r.compared.Markdown(diff.CommentLimit)
	url, err := client.Comment(ctx, pull.Number, marker, r.credentials.Redact(text))
	if err == nil {
		r.verdict += " The diff is in " + url + "."
	}
	return err
}

// describeUse returns what distinguishes this use of the Action from others, such as one for each cluster, so that each has a comment of its own.
// The heading is for people, and leaves out the inputs that may come from GitHub's secrets.
func (r *run) describeUse() (heading, marker string) {
	var text strings.Builder
	for _, input := range []string{"config", "target", "path", "kustomization-file", "kustomization-name", "vars-file", "output"} {
		for _, value := range lines(r.runner.GetInput(input)) {
			text.WriteString(input + ": " + report.Printable(value) + "\n")
		}
	}
	if matrix := strings.Join(strings.Fields(r.runner.Getenv(matrixName)), " "); matrix != "" && matrix != "null" {
		text.WriteString("matrix: " + report.Printable(matrix) + "\n")
	}
	heading = text.String()
	for _, a := range r.assignments {
		text.WriteString(a.Option.Name + ": " + a.Value + "\n")
	}
	use := r.workflow.Job + "\n" + text.String() + string(r.mode)
	// What differs from one run to the next must not start a new comment.
	for _, value := range []string{r.workflow.SHA, r.workflow.pull.Head.SHA, r.runner.Getenv("GITHUB_RUN_ID"), r.runner.Getenv("RUNNER_TEMP"), r.workflow.Workspace} {
		use = strings.ReplaceAll(use, value, "")
	}
	return heading, fmt.Sprintf("<!-- flux-transform diff %.4x -->", sha256.Sum256([]byte(r.credentials.Redact(use))))
}
