package action

import (
	"context"

	"github.com/flux-transform/flux-transform/internal/action/publish"
	"github.com/flux-transform/flux-transform/internal/remote/git"
)

// fetcher gets the commits that a shallow checkout lacks into temporary repositories, so that the checkout stays as it is.
func (r *run) fetcher(c *publish.Checkout) git.Fetcher {
	return func(ctx context.Context, repository git.Runner, commit string) (string, error) {
		token := r.workflow.gitToken(r.token)
		origin, err := c.Git().Run(ctx, "remote", "get-url", "origin")
		if err != nil {
			return "", err
		}
		own, err := repository.Run(ctx, "remote", "get-url", "origin")
		if err != nil {
			return "", err
		}
		if own != origin { // A submodule may lie on any server, and the token is not for those.
			token.IssuedBy = r.workflow.ServerURL
		}
		remote, err := publish.ConnectTo(ctx, repository, token)
		if err != nil {
			return "", err
		}
		r.remotes = append(r.remotes, remote)
		return remote.Fetch(ctx, commit)
	}
}

// cleanUp removes what was fetched.
func (r *run) cleanUp() {
	if r.head != nil {
		r.head.Close()
	}
	for _, remote := range r.remotes {
		remote.Close()
	}
}
