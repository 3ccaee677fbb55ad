package githubapi

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/google/go-github/v93/github"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
)

// The ways in which Commit fails.
var (
	ErrNoCommit  = errors.New("GitHub's API did not make the commit")
	ErrNotSigned = errors.New("GitHub did not sign the commit")
)

// Text goes into a tree's request, since one request for each file would soon meet the rate limit. These bound such a request.
const (
	maxBatchFiles = 200
	maxBatchBytes = 2 << 20
)

// Commit makes a commit that GitHub signs, and moves no ref. It is a publish.Signer.
func (c Client) Commit(ctx context.Context, parent, tree, message string, steps []outdir.Step) (string, error) {
	tree, err := c.treeWith(ctx, tree, steps)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrNoCommit, err)
	}
	// GitHub signs only if the request names no author and no committer.
	wanted := github.Commit{Message: &message, Tree: &github.Tree{SHA: &tree}}
	if parent != "" {
		wanted.Parents = []*github.Commit{{SHA: &parent}}
	}
	commit, err := withRetries(ctx, func() (*github.Commit, error) {
		commit, _, err := c.api.Git.CreateCommit(ctx, c.owner, c.repository, wanted, nil)
		return commit, err
	})
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %w", ErrNoCommit, err)
	case !commit.GetVerification().GetVerified():
		return "", fmt.Errorf("%w: its verification is %q", ErrNotSigned, commit.GetVerification().GetReason())
	}
	return commit.GetSHA(), nil
}

// treeWith returns the tree that the steps make of another.
func (c Client) treeWith(ctx context.Context, tree string, steps []outdir.Step) (string, error) {
	for _, batch := range batches(steps) {
		made, err := withRetries(ctx, func() (*github.Tree, error) {
			entries, err := c.entriesFor(ctx, batch)
			if err != nil {
				return nil, err
			}
			made, _, err := c.api.Git.CreateTree(ctx, c.owner, c.repository, tree, entries)
			return made, err
		})
		if err != nil {
			return "", err
		}
		tree = made.GetSHA()
	}
	return tree, nil
}

// batches cuts the steps into requests. Removals come first and apart, since a new file may take the name of their folder.
func batches(steps []outdir.Step) (all [][]outdir.Step) {
	for _, isRemoval := range []bool{true, false} {
		size, isOpen := 0, false
		for _, step := range steps {
			if (step.Action == outdir.Remove) != isRemoval {
				continue
			}
			if !isOpen || len(all[len(all)-1]) == maxBatchFiles || size+len(step.Data) > maxBatchBytes {
				all, size, isOpen = append(all, nil), 0, true
			}
			all[len(all)-1], size = append(all[len(all)-1], step), size+len(step.Data)
		}
	}
	return all
}

func (c Client) entriesFor(ctx context.Context, steps []outdir.Step) (entries []*github.TreeEntry, err error) {
	for _, step := range steps {
		entry := &github.TreeEntry{Path: new(step.Name), Mode: new("100644"), Type: new("blob")}
		if step.Executable {
			entry.Mode = new("100755")
		}
		switch data := step.Data; {
		case step.Action == outdir.Remove: // An entry without content or hash deletes its path.
		case len(data) > 0 && len(data) <= maxBatchBytes && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0:
			entry.Content = new(string(data))
		default:
			blob, _, err := c.api.Git.CreateBlob(ctx, c.owner, c.repository, github.Blob{Content: base64.StdEncoding.EncodeToString(data), Encoding: new("base64")})
			if err != nil {
				return nil, err
			}
			entry.SHA = new(blob.GetSHA())
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
