package publish

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/output/outdir"
)

// attempt reads the remote once, and pushes at most once.
type attempt struct {
	*Remote
	Request

	refs []string
	// seen has the commits of those refs that exist.
	seen map[string]string
}

// recordRef is a stored format: later releases must go on using this name.
func (a *attempt) recordRef(folder string) string {
	return fmt.Sprintf("refs/rendered-from/%.8x", sha256.Sum256([]byte(a.Branch+":"+folder)))
}

func (a *attempt) tip() string { return a.seen[branchPrefix+a.Branch] }

func (a *attempt) run(ctx context.Context) (Result, error) {
	if err := a.look(ctx); err != nil {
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
	if newer, err := a.newerSource(ctx, steps); newer != "" || err != nil {
		return Result{SupersededBy: newer}, err
	}

	commit, update, err := a.prepare(ctx, steps)
	if err != nil {
		return Result{}, err
	}
	err = a.push(ctx, update)
	if update == nil && (errors.Is(err, ErrDenied) || errors.Is(err, ErrRefused)) {
		return Result{Commit: commit, Unrecorded: err}, nil
	}
	return Result{Commit: commit}, err
}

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
	switch a.seen, err = a.fetch(ctx, a.refs...); {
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
			if newer, err := a.isNewer(ctx, source, a.SourceBranch); newer || err != nil {
				return source, err
			}
		}
	}
	if a.Branch == a.SourceBranch {
		if newer, err := a.renderedElsewhere(ctx, a.tip(), a.Folders, steps); newer || err != nil {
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
	if commit, err = a.commit(ctx, a.tip(), a.Author, message, steps); err != nil || a.Proposal == "" {
		return commit, []string{commit + ":" + branchPrefix + a.Branch}, err
	}

	ref := branchPrefix + a.Proposal
	old := a.seen[ref]
	if old != "" {
		// A new commit with the same files would dismiss the reviews.
		trees, err := a.tips.Run(ctx, "rev-parse", commit+"^{tree}", old+"^{tree}")
		if ours, theirs, _ := strings.Cut(trees, "\n"); ours == theirs || err != nil {
			return old, nil, err
		}
	}
	return commit, []string{"--force-with-lease=" + ref + ":" + old, commit + ":" + ref}, nil
}

// push sends an update, which may be nil, together with the records.
func (a *attempt) push(ctx context.Context, update []string) error {
	records, err := a.newRecords(ctx, update != nil)
	if err != nil || records == nil {
		return err
	}
	_, err = a.tips.Run(ctx, slices.Concat([]string{"push", "--atomic", "--no-verify", "--no-signed", "origin"}, update, records)...)
	// Servers word a lost race in many ways, but it always moves a ref.
	if err = classify(err); errors.Is(err, ErrRefused) {
		if now, listErr := a.list(ctx, a.refs...); listErr == nil && !maps.Equal(now, a.seen) {
			return fmt.Errorf("%w: %w", ErrContended, err)
		}
	}
	return err
}

// newRecords returns the refspecs that record the checkout's commit. Those that already do are left, unless all must move.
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
