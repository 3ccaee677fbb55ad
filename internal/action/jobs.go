package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/action/publish"
	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/remote/git"
)

// namesInput reports whether the step names what to render, in place of the config file's targets.
func (in inputs) namesInput() bool {
	return len(in.paths) > 0 || slices.ContainsFunc(in.assignments, func(a config.Assignment) bool { return a.Option.Name == "kustomization-file" })
}

// selectJobs returns one job for a path among the inputs, or else the config file's targets.
func (in inputs) selectJobs(file *config.File) ([]config.Settings, error) {
	jobs, err := file.Select(nil)
	if in.namesInput() || len(in.targets) > 0 {
		jobs, err = job.Jobs(file, in.targets, cmp.Or(in.mode, config.Render), in.paths)
	} else if err != nil {
		err = fmt.Errorf("there is nothing to render: check the repository out, then set path and output, or list targets in %s", cmp.Or(in.config, config.FileName))
	}
	if err != nil {
		return nil, err
	}
	for _, settings := range jobs {
		if own := cmp.Or(settings.Mode, config.Render); in.mode != "" && in.mode != own {
			return nil, fmt.Errorf("mode: it goes with path; the config file asks for %s, so change it there", own)
		}
	}
	jobs, err = job.Assign(jobs, in.assignments)
	if err == nil && !in.diff && slices.ContainsFunc(jobs, job.LacksOutput) {
		err = errors.New("output: name the folder that gets the manifests, here or in each target")
	}
	return jobs, err
}

// selection returns the inputs in a form that chooses the jobs of another commit.
func (r *run) selection() job.Selection {
	return job.Selection{
		Jobs: r.jobs, Config: cmp.Or(r.config, config.FileName), Assignments: r.assignments,
		UsesTargets: !r.namesInput() || len(r.targets) > 0, Targets: r.targets,
	}
}

// render runs the jobs, and writes nothing. previous has the content of each output folder; if it is nil, the disk has.
func (r *run) render(ctx context.Context, previous []fs.FS) {
	r.results = make(job.Results, len(r.jobs))
	for i, settings := range r.jobs {
		request := job.Request{Host: r.host(), Settings: settings, Seals: true}
		if previous != nil {
			request.Previous = previous[i]
		}
		if r.head != nil {
			r.results[i] = r.head.Run(ctx, request)
		} else {
			r.results[i] = job.Run(ctx, request)
		}
	}
	r.results.CheckCollisions()
	r.results.RefuseSecrets(r.credentials)
}

// acceptUnsealed accepts a folder that the CLI or the hook rendered: they do not seal unless asked.
func (r *run) acceptUnsealed(ctx context.Context) {
	for i, sealed := range r.results {
		if sealed.Settings.SealIsSet || sealed.Plan == nil || len(sealed.Plan.Steps) == 0 {
			continue
		}
		plain := job.Run(ctx, job.Request{Host: r.host(), Settings: sealed.Settings})
		if plain.Plan != nil && len(plain.Plan.Steps) < len(sealed.Plan.Steps) {
			r.results[i] = plain
		}
	}
}

// host returns the jobs' environment. It keeps the inputs and the job's token from becoming variables.
func (r *run) host() job.Host {
	environ := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "INPUT_") || strings.HasPrefix(entry, jobTokenName+"=")
	})
	return job.Host{Stdin: strings.NewReader(""), Environ: environ, Workers: r.workers}
}

// fetcher gets the commits that a shallow checkout lacks into temporary repositories, so that the checkout stays as it is.
func (r *run) fetcher(c *publish.Checkout) git.Fetcher {
	return func(ctx context.Context, repository git.Runner, commit string) (string, error) {
		token := r.workflow.gitToken(r.token)
		origin, err := c.Git.Run(ctx, "remote", "get-url", "origin")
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
		remote, err := (&publish.Checkout{Git: repository}).Connect(ctx, token)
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
