// Package pullrequest keeps one pull request on GitHub up to date.
package pullrequest

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/google/go-github/v93/github"
)

// Proposal is the pull request, open or not, from one branch of a repository to another.
type Proposal struct {
	Owner, Repository string
	Head, Base        string
}

// Client talks to GitHub's REST API.
type Client struct{ pulls *github.PullRequestsService }

// NewClient returns a client for the API at a URL.
func NewClient(apiURL, token string) (Client, error) {
	client, err := github.NewClient(github.WithURLs(&apiURL, nil), github.WithAuthToken(token), github.WithTimeout(time.Minute))
	if err != nil {
		return Client{}, err
	}
	return Client{client.PullRequests}, nil
}

// Open opens the pull request, or updates it if it is open, and returns its URL.
func (c Client) Open(ctx context.Context, p Proposal, title, body string) (string, error) {
	text := &github.PullRequest{Title: &title, Body: &body}
	if url, err := c.edit(ctx, p, text); url != "" || err != nil {
		return url, err
	}
	created, _, err := c.pulls.Create(ctx, p.Owner, p.Repository, github.CreatePullRequest{Title: &title, Body: &body, Head: p.Head, Base: p.Base})
	if status(err) == http.StatusUnprocessableEntity { // Another run may just have opened it.
		if url, _ := c.edit(ctx, p, text); url != "" {
			return url, nil
		}
	}
	return created.GetHTMLURL(), err
}

// Close closes the pull request and returns its URL, if it is open.
func (c Client) Close(ctx context.Context, p Proposal) (string, error) {
	return c.edit(ctx, p, &github.PullRequest{State: new("closed")})
}

// edit returns no URL if the pull request is not open.
func (c Client) edit(ctx context.Context, p Proposal, change *github.PullRequest) (string, error) {
	open, _, err := c.pulls.List(ctx, p.Owner, p.Repository, &github.PullRequestListOptions{State: "open", Head: p.Owner + ":" + p.Head, Base: p.Base})
	if err != nil || len(open) == 0 {
		return "", err
	}
	if _, _, err := c.pulls.Edit(ctx, p.Owner, p.Repository, open[0].GetNumber(), change); err != nil {
		return "", err
	}
	return open[0].GetHTMLURL(), nil
}

// IsDenied reports whether an error says that the token may not do what was asked.
func IsDenied(err error) bool {
	return status(err) == http.StatusForbidden || status(err) == http.StatusNotFound
}

func status(err error) int {
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return refusal.Response.StatusCode
	}
	return 0
}
