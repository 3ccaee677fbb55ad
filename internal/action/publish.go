package action

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/flux-transform/flux-transform/internal/action/githubapi"
	"github.com/flux-transform/flux-transform/internal/action/publish"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/transform"
)

var (
	// errRender stops a run whose results say what is wrong.
	errRender = errors.New("the input has faults")
	errFork   = errors.New("this pull request comes from a fork, so its token is read-only and nothing can be pushed")
)

// publish commits the output to a branch, or proposes it in a pull request.
func (r *run) publish(ctx context.Context) error {
	if r.workflow.fromFork && r.workflow.EventName != "pull_request_target" {
		return errFork
	}
	c, err := r.openCheckout(ctx)
	if err != nil {
		return err
	}
	if cmp.Or(r.branch, c.Branch) == r.workflow.HeadRef && !r.workflow.fromFork {
		err = r.useHead(ctx, c)
	}
	if err != nil {
		return err
	}
	request := publish.Request{
		Branch: cmp.Or(r.branch, c.Branch), SourceBranch: c.Branch, Folders: r.folders, Message: r.message, Author: r.author,
		Render: func(previous []fs.FS) ([]outdir.Step, error) { return r.steps(ctx, previous) },
	}
	if request.Branch == "" {
		return errors.New("no branch of this repository is checked out, so set the input branch")
	}
	r.checkRelinks()
	if r.pullRequest {
		request.Proposal = r.proposalBranch(request.Branch)
	}
	remote, err := c.Connect(ctx, r.workflow.gitToken(r.token))
	if err != nil {
		return err
	}
	defer remote.Close()

	api, err := r.api(r.workflow.repositoryAt(remote.URL))
	if err != nil && (r.pullRequest || r.signCommits) {
		return err
	}
	if r.signCommits {
		request.Sign = api.Commit
	}
	result, err := remote.Publish(ctx, request)
	if err != nil {
		return err
	}
	r.record(result, request.Branch)
	if r.pullRequest && result.SupersededBy == "" {
		return r.propose(ctx, api, githubapi.Proposal{Head: request.Proposal, Base: request.Branch}, c.Commit)
	}
	return nil
}

// api returns a client for GitHub's API about a repository.
func (r *run) api(owner, name string) (githubapi.Client, error) {
	token := r.workflow.gitToken(r.token).Value
	if token == "" {
		return githubapi.Client{}, errors.New("pull-request, sign-commits and diff need the input token")
	}
	return githubapi.NewClient(r.workflow.APIURL, token, owner, name)
}

// checkRelinks warns of Kustomizations that would look for their folders elsewhere on the branch.
func (r *run) checkRelinks() {
	for i, settings := range r.jobs {
		if strings.HasPrefix(strings.ToLower(settings.Relink), "gitrepository/") && path.Join("/", settings.RelinkPath) != "/"+r.folders[i] {
			r.faults.Warn(transform.Place{}, rules.Publish, "the relinked Kustomizations do not point into "+r.folders[i]+", where the branch has the output",
				"set relink-path, or relinkPath in the config file, to "+r.folders[i])
		}
	}
}

// steps renders, and returns what must change in the repository.
func (r *run) steps(ctx context.Context, previous []fs.FS) ([]outdir.Step, error) {
	r.render(ctx, previous)
	if r.results.Failed() {
		return nil, errRender
	}
	var steps []outdir.Step
	for i, o := range r.results {
		steps = append(steps, o.Plan.StepsIn(r.folders[i])...)
	}
	return steps, nil
}

// record puts what became of the commit into the verdict and the outputs.
func (r *run) record(result publish.Result, branch string) {
	switch {
	case result.SupersededBy != "":
		r.verdict = fmt.Sprintf("Nothing was committed: %s has the output of a newer commit, %s.", branch, result.SupersededBy)
		r.faults.Warn(transform.Place{}, rules.Superseded, r.verdict, "to go back to earlier manifests, commit a revert")
	case result.Commit == "":
		r.verdict = fmt.Sprintf("The output on %s is up to date.", branch)
	default:
		r.differing, r.commit, r.verdict = r.results, result.Commit, fmt.Sprintf("Committed %s to %s.", result.Commit, branch)
	}
	switch err := result.Unrecorded; {
	case errors.Is(err, publish.ErrRefused):
		r.faults.Warn(transform.Place{}, rules.Publish, "this source commit could not be recorded, so a late run of an older one may replace its output: "+err.Error(),
			"let the token push to refs/rendered-from/, or put the job in a concurrency group")
	case err != nil:
		r.faults.Warn(transform.Place{}, rules.Publish, "nothing needed a push, but this source commit could not be recorded: "+err.Error(), r.fixFor(err))
	}
}

// proposalBranch gives each use of the Action a branch of its own, which stays the same when the config file gains a target.
func (r *run) proposalBranch(base string) string {
	use := fmt.Sprintf("%q %q %q", r.config, r.targets, r.runner.GetInput("output"))
	return fmt.Sprintf("flux-transform-pr/%s-%.4x", base, sha256.Sum256([]byte(use)))
}

// propose opens or updates the pull request, or closes one that would bring back old output.
func (r *run) propose(ctx context.Context, client githubapi.Client, proposal githubapi.Proposal, source string) (err error) {
	if r.commit == "" {
		closed, err := client.Close(ctx, proposal)
		if closed != "" {
			r.verdict += fmt.Sprintf(" Closed %s, which is no longer needed.", closed)
		}
		return err
	}
	title, _, _ := strings.Cut(r.message, "\n")
	body := fmt.Sprintf("flux-transform rendered these manifests from %s. Each run replaces this branch, so make changes in the source.\n\n", source)
	r.pullRequestURL, err = client.Open(ctx, proposal, title, body+r.credentials.Redact(diff.Differences(ctx, r.differing).Markdown(diff.CommentLimit)))
	r.verdict = fmt.Sprintf("Proposed %s for %s in %s.", r.commit, proposal.Base, r.pullRequestURL)
	return err
}

func (r *run) fixFor(err error) string {
	switch {
	case errors.Is(err, errFork):
		return "set check: true for pull requests, or push: false to see the changes without failing"
	case errors.Is(err, publish.ErrDenied):
		return "give the job `permissions: contents: write`, or pass a token that may write; with a read-only token, such as a fork's or Dependabot's, set check: true"
	case errors.Is(err, publish.ErrContended):
		return "run the job again, or put it in a concurrency group"
	case errors.Is(err, errConvertedLineEnds):
		return "commit a .gitattributes with the line `* text=auto eol=lf`"
	case errors.Is(err, publish.ErrNested):
		return "give one of the two another name, or delete the other branch"
	case errors.Is(err, publish.ErrUnsigned) && !r.signCommits:
		return "set sign-commits: true"
	case errors.Is(err, githubapi.ErrNotSigned):
		return "use the job's token or that of a GitHub App; GitHub signs nothing for a personal one"
	case errors.Is(err, errHeadDiffers):
		return "give actions/checkout `ref: ${{ github.head_ref }}`"
	case errors.Is(err, githubapi.ErrNoCommit) && githubapi.IsDenied(err):
		return "give the job `permissions: contents: write`, or pass a token that may write"
	case errors.Is(err, publish.ErrRefused) && !r.pullRequest:
		return "if the branch is protected, set pull-request: true"
	case githubapi.IsDenied(err):
		return "give the job `permissions: pull-requests: write`, and let Actions create pull requests in the repository's settings"
	default:
		return ""
	}
}
