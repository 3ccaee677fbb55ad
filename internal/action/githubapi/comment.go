package githubapi

import (
	"context"
	"strings"

	"github.com/google/go-github/v93/github"
)

// Comment keeps one comment on a pull request up to date, and returns its URL. The comment is known by its first line, marker.
func (c Client) Comment(ctx context.Context, number int, marker, text string) (string, error) {
	body := github.IssueCommentRequest{Body: marker + "\n" + text}
	return persist(ctx, func() (string, error) {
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
	for {
		comments, response, err := c.api.Issues.ListComments(ctx, c.owner, c.repository, number, options)
		if err != nil {
			return nil, err
		}
		for _, comment := range comments {
			if !strings.HasPrefix(comment.GetBody(), marker) {
				continue
			}
			isOwn, err := c.mayHaveWritten(ctx, comment.GetUser())
			if isOwn || err != nil {
				return comment, err
			}
		}
		if response.NextPage == 0 {
			return nil, nil
		}
		options.Page = response.NextPage
	}
}

// mayHaveWritten keeps the diff out of a comment that a person has copied, and could then change at will.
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
