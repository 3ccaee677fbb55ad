package publish

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
)

// attempt reads the remote once, and moves the branch at most once.
type attempt struct {
	*Remote
	Request

	refs []string
	// seen has the commits of those refs that exist.
	seen map[string]string
}

// recordRef names the ref that records a folder's last source commit. Later releases must go on using this name.
func (a *attempt) recordRef(folder string) string {
	return fmt.Sprintf("refs/rendered-from/%.8x", sha256.Sum256([]byte(a.Branch+":"+folder)))
}

func (a *attempt) tip() string { return a.seen[branchPrefix+a.Branch] }

func (a *attempt) run(ctx context.Context) (Result, error) {
	err := a.look(ctx)
	if err != nil {
		return Result{}, err
	}
	folders, err := a.read(ctx, a.tip(), a.Folders)
	if err != nil {
		return Result{}, err
	}
	steps, err := a.Render(folders)
	if err != nil {
		return Result{}, err
	}
	newer, err := a.newerSource(ctx, steps)
	if newer != "" || err != nil {
		return Result{SupersededBy: newer}, err
	}

	commit, update, err := a.prepare(ctx, steps)
	if err != nil {
		return Result{}, err
	}
	records, err := a.newRecords(ctx, update != nil)
	if err != nil || records == nil {
		return Result{Commit: commit}, err
	}
	err = a.push(ctx, slices.Concat(update, records))
	switch {
	case update == nil && (errors.Is(err, ErrDenied) || errors.Is(err, ErrRefused)):
		return Result{Commit: commit, Unrecorded: err}, nil
	case errors.Is(err, ErrRefused) && !blames(err, branchPrefix+cmp.Or(a.Proposal, a.Branch)):
		// The rule may be against the records alone. The commit's trailers then stand in for them.
		return Result{Commit: commit, Unrecorded: err}, a.push(ctx, update)
	}
	return Result{Commit: commit}, err
}

// look fetches the refs that the attempt reads or moves.
func (a *attempt) look(ctx context.Context) error {
	ref, err := a.branchRef(ctx, a.Branch)
	if err != nil {
		return err
	}
	a.refs = []string{ref}
	if a.Proposal != "" {
		a.refs = append(a.refs, branchPrefix+a.Proposal)
	}
	for _, folder := range a.Folders {
		a.refs = append(a.refs, a.recordRef(folder))
	}
	a.seen, err = a.fetch(ctx, a.refs...)
	if pushed := cmp.Or(a.Proposal, a.Branch); err == nil && a.seen[branchPrefix+pushed] == "" {
		err = a.checkRoom(ctx, pushed)
	}
	switch {
	case err != nil, a.tip() != "":
		return err
	case a.Branch == a.SourceBranch:
		return fmt.Errorf("the remote does not have the current branch, %s; perhaps it was deleted", a.Branch)
	case a.Proposal != "":
		return fmt.Errorf("a pull request needs the branch %s to exist; create it, or run once without pull-request", a.Branch)
	default:
		return nil
	}
}

// newerSource returns a later commit than the checkout's whose output the branch has, if there is one.
func (a *attempt) newerSource(ctx context.Context, steps []outdir.Step) (string, error) {
	if a.tip() == "" {
		return "", nil
	}
	compared := map[string]bool{}
	for _, folder := range a.Folders {
		// The tip counts too, since a copy of a repository may lack the records.
		for _, commit := range []string{a.seen[a.recordRef(folder)], a.tip()} {
			source, err := a.sourceOf(ctx, commit, folder)
			if err != nil {
				return "", err
			}
			if compared[source] {
				continue
			}
			compared[source] = true
			newer, err := a.isNewer(ctx, source, a.SourceBranch)
			if newer || err != nil {
				return source, err
			}
		}
	}
	if a.Branch == a.SourceBranch {
		newer, err := a.renderedElsewhere(ctx, a.tip(), a.Folders, steps)
		if newer || err != nil {
			return a.tip(), err
		}
	}
	return "", nil
}

// prepare returns the commit for the steps, and the arguments that push it, unless the remote has it.
func (a *attempt) prepare(ctx context.Context, steps []outdir.Step) (commit string, update []string, err error) {
	if len(steps) == 0 {
		return "", nil, nil
	}
	message, err := a.withTrailers(ctx, a.Message, a.Folders)
	if err != nil {
		return "", nil, err
	}
	commit, err = a.commit(ctx, a.tip(), a.Author, message, steps)
	if err != nil {
		return "", nil, err
	}
	ref := branchPrefix + cmp.Or(a.Proposal, a.Branch)
	old := a.seen[ref]
	if a.Proposal != "" && old != "" {
		// A new commit with the same files would dismiss the reviews.
		serves, err := a.canStandFor(ctx, old, commit)
		if serves || err != nil {
			return old, nil, err
		}
	}
	if a.Sign != nil {
		commit, err = a.signed(ctx, commit, message, steps)
	}
	if a.Proposal == "" {
		return commit, []string{commit + ":" + ref}, err
	}
	return commit, []string{"--force-with-lease=" + ref + ":" + old, commit + ":" + ref}, err
}

// push moves all refs of the arguments, or none.
func (a *attempt) push(ctx context.Context, args []string) error {
	_, err := online(ctx, a.tips, append([]string{"push", "--atomic", "--no-verify", "--no-signed", "origin"}, args...)...)
	// Servers word a lost race in many ways, but it always moves a ref.
	if errors.Is(err, ErrRefused) {
		now, listErr := a.list(ctx, a.refs...)
		if listErr == nil && !maps.Equal(now, a.seen) {
			return fmt.Errorf("%w: %w", ErrContended, err)
		}
	}
	return err
}

// newRecords returns the refspecs that record the checkout's commit. Records that already
// do are left, unless all is set: a push that moves the branch must also notice that a record has moved.
func (a *attempt) newRecords(ctx context.Context, all bool) ([]string, error) {
	var refspecs []string
	for _, folder := range a.Folders {
		ref := a.recordRef(folder)
		recorded, err := a.sourceOf(ctx, a.seen[ref], folder)
		if err != nil {
			return nil, err
		}
		if recorded == a.checkout.Commit && !all {
			continue
		}
		message := fmt.Sprintf("Rendered for %s\n\n%s%s\n%s%s\n", a.Branch, sourceTrailer, a.checkout.Commit, folderTrailer, folder)
		record, err := a.commit(ctx, a.seen[ref], a.Author, message, nil)
		if err != nil {
			return nil, err
		}
		refspecs = append(refspecs, record+":"+ref)
	}
	return refspecs, nil
}
