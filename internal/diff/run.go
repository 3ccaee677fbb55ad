package diff

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/remote/git"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/transform"
)

// Request asks what the work tree, the head, changes in the cluster against a commit, the base.
type Request struct {
	job.Host
	job.Selection
	// Repository has the top of the work tree as its Dir.
	Repository git.Runner
	Base       string
	// Fetch, if set, gets the commits that the repository lacks.
	Fetch git.Fetcher
	// Seals is as in job.Request.
	Seals bool
	// Secrets are masked, as the values of secret variables are.
	Secrets secret.Values
}

// Run compares the two sides. The results are those of the head: the base's faults are only notes in the
// comparison. That is nil if the base cannot be had. Nothing is written but a temporary copy of the base.
func Run(ctx context.Context, request Request) (*Result, job.Results) {
	revision, err := job.OpenRevision(ctx, request.Repository, request.Base, request.Fetch)
	if err != nil {
		return nil, job.Results{{Diagnostics: request.noBase(ctx, err)}}
	}
	defer revision.Close()

	var results job.Results
	builds := &kustomize.Builds{}
	head := Side{Secrets: request.Secrets.Clone(), others: map[renderedFile]string{}}
	for _, settings := range request.Jobs {
		result := job.Observe(ctx, job.Request{Host: request.Host, Settings: settings, Seals: request.Seals, Sharing: kustomize.Sharing{Record: builds}})
		results = append(results, result)
		request.addJob(&head, result, request.topOf(settings))
	}
	if results.Failed() {
		head.Notes = append(head.Notes, failureNote("head", results.Report(false).Diagnostics))
	}
	base, faults := request.baseSide(ctx, revision, builds)
	var files []string
	if !faults.Failed() && !results.Failed() {
		files = otherFiles(base, head)
	}
	if files != nil {
		base.Notes = append(base.Notes, listed("These files differ too. Only a build shows what they do to the objects:", files))
	}
	compared := Compare(base, head)
	compared.OtherFiles = len(files)
	return &compared, results
}

// baseSide builds the base, and returns its faults too.
func (r Request) baseSide(ctx context.Context, revision *job.Revision, ofHead *kustomize.Builds) (Side, fault.List) {
	side := Side{others: map[renderedFile]string{}}
	jobs, faults, err := revision.Jobs(ctx, r.Selection)
	if err != nil {
		faults.Error(fault.In(r.Config), rules.Config, err.Error(), "")
	}
	if faults != nil {
		jobs = nil
		for _, settings := range r.Jobs {
			top := r.topOf(settings)
			top.Unseen = doesNotBuild
			side.Owners = append(side.Owners, top)
		}
	} else if r.UsesTargets && !job.Exists(revision.Locate(ctx, r.Config)) {
		side.Notes = append(side.Notes, "The base has no "+filepath.ToSlash(r.Config)+", so it is built with the head's.")
	}
	for _, settings := range jobs {
		successor := r.successorOf(settings, jobs)
		// These say how far to look, which must be the same for both sides.
		settings.Charts, settings.Fetch = successor.Charts && settings.Builds(), successor.Fetch
		var inputs []string
		for _, path := range job.Inputs(settings) {
			if job.Exists(revision.InCommit(path)) {
				inputs = append(inputs, path)
			} else {
				side.Notes = append(side.Notes, "The base has no "+filepath.ToSlash(path)+", so all its objects count as added. If it was renamed, what Flux would prune is not shown.")
			}
		}
		if len(inputs) == 0 {
			continue
		}
		if len(settings.Path) > 0 {
			settings.Path = inputs
		}
		settings.Strict, settings.StrictCoverage, settings.Images.StrictImages = false, false, false // These judge the change, and not what it starts from.
		result := revision.With(ctx, job.Request{Host: r.Host, Settings: settings, Seals: r.Seals, Sharing: kustomize.Sharing{Reuse: ofHead}}, job.Observe)
		faults = append(faults, result.Diagnostics...)
		r.addJob(&side, result, r.topOf(successor))
	}
	if faults.Failed() {
		side.Notes = append(side.Notes, failureNote("base", faults))
		for _, submodule := range revision.Lacking {
			name := tree.Shorten(r.Repository.Dir, submodule.Path)
			side.Notes = append(side.Notes, fmt.Sprintf("The base has the submodule %s at %s, which this checkout lacks. Check the submodule out, and in it run `git fetch origin %[2]s`.", name, submodule.Commit))
		}
	}
	return side, faults
}

// successorOf returns the head's job that takes the place of one of the base's, or else that one itself.
func (r Request) successorOf(old config.Settings, base []config.Settings) config.Settings {
	has := func(jobs []config.Settings, name string) bool {
		return slices.ContainsFunc(jobs, func(s config.Settings) bool { return s.Name == name })
	}
	for _, settings := range r.Jobs {
		isRenamed := !has(r.Jobs, old.Name) && !has(base, settings.Name) && old.Output != "" && tree.Resolve(old.Output) == tree.Resolve(settings.Output)
		if settings.Name == old.Name || isRenamed {
			return settings
		}
	}
	return old
}

func (r Request) noBase(ctx context.Context, err error) (faults fault.List) {
	fix := ""
	if errors.Is(err, git.ErrNoCommit) && r.Fetch == nil {
		fix = "check its name, or get it with `git fetch`"
		isShallow, _ := r.Repository.Run(ctx, "rev-parse", "--is-shallow-repository") // Without an answer, the general fix stays.
		if isShallow == "true" {
			fix = "this clone is shallow: run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, or in a workflow set `fetch-depth: 0` for actions/checkout"
		}
	}
	faults.Error(transform.Place{}, rules.Diff, fmt.Sprintf("cannot read the base %q: %v", r.Base, err), fix)
	return faults
}

// maxNoted is how many errors or files a note lists.
const maxNoted = 10

func listed(heading string, items []string) string {
	for _, item := range items[:min(len(items), maxNoted)] {
		heading += "\n  " + item
	}
	if len(items) > maxNoted {
		heading += fmt.Sprintf("\n  and %d more", len(items)-maxNoted)
	}
	return heading
}

func failureNote(side string, faults fault.List) string {
	var messages []string
	for _, d := range faults.Errors().WithoutRepeats() {
		messages = append(messages, d.Error())
	}
	return listed("The "+side+" does not build:", messages)
}

// otherFiles names the files that differ in a render and hold no object.
func otherFiles(base, head Side) (names []string) {
	for _, side := range []Side{base, head} {
		for file := range side.others {
			if base.others[file] != head.others[file] {
				names = append(names, file.name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// RepositoryOf returns the top of the Git work tree that holds the inputs of all jobs.
func RepositoryOf(jobs []config.Settings) (string, error) {
	var root string
	for _, settings := range jobs {
		for _, input := range job.Inputs(settings) {
			switch own := tree.GitRoot(input); {
			case input == tree.Stdin:
				return "", errors.New("standard input has no earlier version to compare with; name a folder")
			case own == "":
				return "", fmt.Errorf("%s is not in a Git repository, so it has no earlier version to compare with", input)
			case root == "" || tree.Within(own, root):
				root = own
			case !tree.Within(root, own):
				return "", fmt.Errorf("%s is in another Git repository than the other inputs; compare them one by one", input)
			}
		}
	}
	return root, nil
}
