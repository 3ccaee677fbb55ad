package githubapi

import (
	"context"
	"net/http"

	"github.com/google/go-github/v93/github"
)

// Proposal is the pull request, open or not, from one branch of the repository to another.
type Proposal struct{ Head, Base string }

// Open opens the pull request, or updates it if it is open, and returns its URL.
func (c Client) Open(ctx context.Context, p Proposal, title, body string) (string, error) {
	text := &github.PullRequest{Title: &title, Body: &body}
	return persist(ctx, func() (string, error) {
		url, err := c.edit(ctx, p, text)
		if url != "" || err != nil {
			return url, err
		}
		created, _, err := c.api.PullRequests.Create(ctx, c.owner, c.repository, github.CreatePullRequest{Title: &title, Body: &body, Head: p.Head, Base: p.Base})
		if status(err) == http.StatusUnprocessableEntity { // Another run may just have opened it.
			url, _ = c.edit(ctx, p, text) // If not, the first error says why.
		}
		if url != "" {
			return url, nil
		}
		return created.GetHTMLURL(), err
	})
}

// Close closes the pull request and returns its URL, if it is open.
func (c Client) Close(ctx context.Context, p Proposal) (string, error) {
	return persist(ctx, func() (string, error) { return c.edit(ctx, p, &github.PullRequest{State: new("closed")}) })
}

// HeadOf returns the commit that a pull request has now.
func (c Client) HeadOf(ctx context.Context, number int) (string, error) {
	return persist(ctx, func() (string, error) {
		pull, _, err := c.api.PullRequests.Get(ctx, c.owner, c.repository, number)
		return pull.GetHead().GetSHA(), err
	})
}

// edit returns no URL if the pull request is not open.
func (c Client) edit(ctx context.Context, p Proposal, change *github.PullRequest) (string, error) {
	open, _, err := c.api.PullRequests.List(ctx, c.owner, c.repository, &github.PullRequestListOptions{State: "open", Head: c.owner + ":" + p.Head, Base: p.Base})
	if err != nil || len(open) == 0 {
		return "", err
	}
	_, _, err = c.api.PullRequests.Edit(ctx, c.owner, c.repository, open[0].GetNumber(), change)
	if err != nil {
		return "", err
	}
	return open[0].GetHTMLURL(), nil
}
