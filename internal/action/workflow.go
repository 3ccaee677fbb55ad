package action

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/sethvargo/go-githubactions"

	"github.com/flux-transform/flux-transform/internal/action/publish"
	"github.com/flux-transform/flux-transform/internal/secret"
)

// These are where action.yml puts the job's own token, and the values of its matrix as JSON.
const (
	jobTokenName = "GITHUB_TOKEN"
	matrixName   = "FLUX_TRANSFORM_MATRIX"
)

// workflow is what the runner says about the job.
type workflow struct {
	*githubactions.GitHubContext
	token string
	// pull is zero unless the event is about a pull request.
	pull     pull
	fromFork bool
}

// pull is a pull request, as the event has it.
type pull struct {
	Number     int
	Head, Base struct {
		SHA string
		// Repo is null if the fork has been deleted.
		Repo struct {
			FullName string `json:"full_name"`
		}
	}
}

func readWorkflow(runner *githubactions.Action) (workflow, error) {
	context, err := runner.Context()
	w := workflow{GitHubContext: context, token: runner.Getenv(jobTokenName)}
	if err != nil || context.Event["pull_request"] == nil {
		return w, err
	}
	data, _ := json.Marshal(context.Event["pull_request"]) // It has just been decoded.
	err = json.Unmarshal(data, &w.pull)
	w.fromFork = !strings.EqualFold(w.pull.Head.Repo.FullName, context.Repository)
	return w, err
}

// branch returns the branch of this repository that started the workflow, if one did.
func (w workflow) branch() string {
	if w.fromFork { // A branch of that name in this repository is not the fork's.
		return ""
	}
	if name, ok := strings.CutPrefix(w.Ref, "refs/heads/"); ok || w.HeadRef != "" {
		return cmp.Or(w.HeadRef, name)
	}
	return ""
}

// gitToken returns the token input, or else the job's own.
func (w workflow) gitToken(input string) publish.Token {
	if input != "" && input != w.token {
		return publish.Token{Value: input}
	}
	return publish.Token{Value: w.token, IssuedBy: w.ServerURL}
}

// repositoryAt returns the repository at a remote's URL, which need not be the one that has the workflow.
func (w workflow) repositoryAt(origin string) (owner, name string) {
	if server, err := url.Parse(w.ServerURL); err == nil {
		pattern := fmt.Sprintf(`[/@]%s[:/]([\w.-]+)/([\w.-]+?)(\.git)?/?$`, regexp.QuoteMeta(server.Host))
		if match := regexp.MustCompile(pattern).FindStringSubmatch(origin); match != nil {
			return match[1], match[2]
		}
	}
	return w.Repo()
}

// minTokenLength keeps a stand-in such as "none" from being found in every manifest.
const minTokenLength = 12

func credentialsOf(tokens ...string) secret.Values {
	var values secret.Values
	for _, token := range tokens {
		if len(token) >= minTokenLength {
			values.Add(token)
			values.Add(publish.Token{Value: token}.Login())
		}
	}
	return values
}
