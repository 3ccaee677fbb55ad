// Package publish commits output folders to a branch of a checkout's origin.
//
// It only reads the checkout. All else happens in bare repositories of its
// own, which use the checkout's remote and credentials.
//
// For each branch and folder, a ref on the remote records the source commit
// that was rendered last. The branch's own history cannot tell that, since a
// render that changes nothing leaves no commit. The record and the branch move
// in one atomic push, so of two runs that read the same record only one
// succeeds, and the other looks again. Where a rule refuses the records, the
// branch moves alone.
package publish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"time"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

const (
	// Each round of a race has a winner, so this many runs at once all get through.
	maxAttempts = 10
	backoff     = 100 * time.Millisecond
)

// Request says what to publish, and where.
type Request struct {
	Branch string
	// SourceBranch is the branch of the checkout's commit, if it has one.
	SourceBranch string
	// Proposal, if set, is a branch of ours that gets the commit, so that it can be merged into Branch.
	Proposal string
	// Folders are slash-separated paths from the top of the repository.
	Folders []string
	Message string
	Author  Author
	// Sign, if set, has the server make the commit, in place of Author.
	Sign Signer
	// Render returns what must change in the folders, given their content, with
	// names from the top of the repository. It is called for each attempt.
	Render func(folders []fs.FS) ([]outdir.Step, error)
}

// Result is what became of a request.
type Result struct {
	// Commit holds the output. It is empty if the branch needed none.
	Commit string
	// SupersededBy is a newer source commit whose output the branch has, and keeps.
	SupersededBy string
	// Unrecorded is why the source commit could not be recorded below refs/rendered-from/.
	Unrecorded error
}

// Publish brings the folders up to date on the branch, with at most one commit.
func (r *Remote) Publish(ctx context.Context, request Request) (Result, error) {
	for attempts := 1; ; attempts++ {
		result, err := (&attempt{Remote: r, Request: request}).run(ctx)
		if !errors.Is(err, ErrContended) {
			return result, err
		}
		if attempts == maxAttempts {
			return Result{}, fmt.Errorf("gave up after %d attempts: %w", attempts, err)
		}
		err = network.Sleep(ctx, rand.N(time.Duration(attempts)*backoff))
		if err != nil {
			return Result{}, err
		}
	}
}
