package githubapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

// Proposal is the pull request, open or not, from one branch of the repository to another.
type Proposal struct{ Head, Base string }

// Open opens the pull request, or updates it if it is open, and returns its URL.
func (c Client) Open(ctx context.Context, p Proposal, title, body string) (string, error) {
	text := &github.PullRequest{Title: &title, Body: &body}
	return withRetries(ctx, func() (string, error) {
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
	return withRetries(ctx, func() (string, error) { return c.edit(ctx, p, &github.PullRequest{State: new("closed")}) })
}

// HeadOf returns the commit that a pull request has now.
func (c Client) HeadOf(ctx context.Context, number int) (string, error) {
	return withRetries(ctx, func() (string, error) {
		pull, _, err := c.api.PullRequests.Get(ctx, c.owner, c.repository, number)
		return pull.GetHead().GetSHA(), err
	})
}

// edit changes the pull request and returns its URL, or "" if it is not open.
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

// Comment keeps one comment on a pull request up to date, and returns its URL. The comment is known by its first line, marker.
func (c Client) Comment(ctx context.Context, number int, marker, text string) (string, error) {
	body := github.IssueCommentRequest{Body: marker + "\n" + text}
	return withRetries(ctx, func() (string, error) {
		comment, err := c.findComment(ctx, number, marker)
		switch {
		case err != nil:
		case comment == nil:
			comment, _, err = c.api.Issues.CreateComment(ctx, c.owner, c.repository, number, body)
		case comment.GetBody() != body.Body:
			comment, _, err = c.api.Issues.UpdateComment(ctx, c.owner, c.repository, comment.GetID(), body)
		}
		return comment.GetHTMLURL(), err
	})
}

func (c Client) findComment(ctx context.Context, number int, marker string) (*github.IssueComment, error) {
	options := &github.IssueListCommentsOptions{ListOptions: github.ListOptions{PerPage: 100}}
	for comment, err := range c.api.Issues.ListCommentsIter(ctx, c.owner, c.repository, number, options) {
		isOwn := false
		if strings.HasPrefix(comment.GetBody(), marker) {
			isOwn, err = c.mayHaveWritten(ctx, comment.GetUser())
		}
		if isOwn || err != nil {
			return comment, err
		}
	}
	return nil, nil
}

// mayHaveWritten reports whether the author may be this Action. That keeps the diff out of a comment that a person has copied, and could then change at will.
func (c Client) mayHaveWritten(ctx context.Context, author *github.User) (bool, error) {
	if author.GetType() == "Bot" {
		return true, nil
	}
	self, _, err := c.api.Users.Get(ctx, "")
	if IsDenied(err) { // The token of a job or an app is no user's.
		return false, nil
	}
	return err == nil && self.GetLogin() == author.GetLogin(), err
}
