package action

import (
	"testing"

	"github.com/sethvargo/go-githubactions"
)

func TestTheBranchThatStartedAWorkflow(t *testing.T) {
	for _, c := range []struct {
		ref, headRef string
		fromFork     bool
		want         string
	}{
		{ref: "refs/heads/env/prod", want: "env/prod"},
		{ref: "refs/tags/v1"},
		{ref: "refs/pull/1/merge", headRef: "topic", want: "topic"},
		{ref: "refs/heads/main", headRef: "topic", want: "topic"},
		{ref: "refs/heads/main", headRef: "topic", fromFork: true},
	} {
		w := workflow{GitHubContext: &githubactions.GitHubContext{Ref: c.ref, HeadRef: c.headRef}, fromFork: c.fromFork}
		if got := w.branch(); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestTheRepositoryAtAnOrigin(t *testing.T) {
	w := workflow{GitHubContext: &githubactions.GitHubContext{ServerURL: "https://git.example.com", Repository: "own/workflows"}}
	for origin, want := range map[string]string{
		"https://git.example.com/acme/apps":            "acme/apps",
		"https://user@git.example.com/acme/a.b.git/":   "acme/a.b",
		"git@git.example.com:acme/apps.git":            "acme/apps",
		"https://other-git.example.com/acme/apps":      "own/workflows",
		"https://git.example.com.other.test/acme/apps": "own/workflows",
	} {
		if owner, name := w.repositoryAt(origin); owner+"/"+name != want {
			t.Errorf("%s: got %s/%s, want %s", origin, owner, name, want)
		}
	}
}
