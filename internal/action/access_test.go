package action_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

func encoded(token string) string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
}

func TestCredentials(t *testing.T) {
	const denied = "set check: true"
	for name, c := range map[string]struct{ stored, storedIn, job, input, fault string }{
		"none in the checkout":           {job: writeToken, input: writeToken},
		"the checkout's alone":           {stored: writeToken},
		"the checkout's and the job's":   {stored: writeToken, job: writeToken, input: writeToken},
		"the checkout's beat the job's":  {stored: writeToken, storedIn: "include", job: readToken, input: readToken},
		"the input beats the checkout's": {stored: readToken, job: readToken, input: writeToken},
		"the input beats included ones":  {stored: readToken, storedIn: "include", job: readToken, input: writeToken},
		"the input beats global ones":    {stored: readToken, storedIn: "global", job: readToken, input: writeToken},
		"a read-only token":              {stored: readToken, job: readToken, input: readToken, fault: denied},
		"no token at all":                {fault: denied},
	} {
		t.Run(name, func(t *testing.T) {
			g := serve(newRepository(t))
			w, temp := g.checkout(g.commit(app("x"))), t.TempDir()
			w.environ = append(w.environ, "GITHUB_TOKEN="+c.job, "GIT_TRACE="+filepath.Join(temp, "trace"))
			file := filepath.Join(temp, "credentials")
			switch c.storedIn {
			case "include":
				w.git("config", "includeIf.gitdir:"+w.git("rev-parse", "--absolute-git-dir")+".path", file)
			case "global":
				w.environ = append(w.environ, "GIT_CONFIG_GLOBAL="+file)
			default:
				file = ".git/config"
			}
			if c.stored != "" {
				w.git("config", "--file", file, "http."+g.server+"/.extraheader", "AUTHORIZATION: basic "+encoded(c.stored))
			}

			var s step
			if inputs := toRendered.and(with{"token": c.input}); c.fault != "" {
				s = w.fail(inputs, c.fault)
			} else {
				s = w.run(inputs)
				g.wantValue("rendered", "x")
			}
			trace := testkit.ReadTree(t, temp)["trace"] // It has the arguments of each Git process.
			wantPhrases(t, trace, "ls-remote")
			wantAbsent(t, s.log+s.summary+trace, writeToken, readToken, encoded(writeToken), encoded(readToken))
		})
	}
}

func TestTheJobsTokenStaysWithItsServer(t *testing.T) {
	g := serve(newRepository(t))
	w := g.checkout(g.commit(app("x")))
	w.environ = append(w.environ, "GITHUB_SERVER_URL=http://127.0.0.1:1")
	w.fail(toRendered, "could not read Username")
}

func TestAReadOnlyTokenSufficesWithoutAChange(t *testing.T) {
	g := serve(newRepository(t))
	g.checkout(g.commit(app("x"))).run(toRendered)
	s := g.checkout(g.commit(nil)).run(toRendered.and(with{"token": readToken}))
	wantPhrases(t, s.log, "::warning title=publish::nothing needed a push")
}

func TestAProtectedBranchGetsOnePullRequest(t *testing.T) {
	g := serve(newRepository(t))
	g.checkout(g.commit(app("first"))).run(toRendered)
	tip := g.git("rev-parse", "rendered")
	g.write(files{"hooks/update": "#!/bin/sh\necho 'GH006: Protected branch update failed ##[error]'\ntest $1 != refs/heads/rendered\n"})
	if err := os.Chmod(filepath.Join(g.dir, "hooks/update"), 0o755); err != nil {
		t.Fatal(err)
	}
	second := g.checkout(g.commit(app("second")))
	s := second.fail(toRendered, "GH006", "set pull-request: true")
	wantEqual(t, s.outputs["changed"]+s.outputs["commit-sha"], "false")

	inputs := toRendered.and(with{"pull-request": "true"})
	s = second.run(inputs)
	opened := g.onlyPull()
	wantEqual(t, s.outputs["pull-request-url"], opened.URL)
	wantEqual(t, s.outputs["commit-sha"], g.git("rev-parse", opened.head))
	wantPhrases(t, opened.Body, "#### Changed (1)", "ConfigMap/a  in out")
	wantEqual(t, g.checkout(g.commit(nil)).run(inputs).outputs["commit-sha"], s.outputs["commit-sha"])

	third := g.commit(app("third"))
	g.checkout(third).run(inputs.and(with{"commit-message": "Third\n\nMore."}))
	wantSuperseded(t, second.run(inputs), third)
	g.wantValue(opened.head, "third")
	wantEqual(t, g.git("rev-parse", opened.head+"^"), tip)
	wantEqual(t, g.onlyPull().Title+" "+g.onlyPull().State, "Third open")

	s = g.checkout(g.commit(app("first"))).run(inputs)
	wantEqual(t, g.onlyPull().State+" "+s.outputs["changed"]+s.outputs["pull-request-url"], "closed false")
	wantEqual(t, g.git("rev-parse", "rendered"), tip)
}

func TestAPullRequestThatTheTokenMayNotOpen(t *testing.T) {
	g := serve(newRepository(t))
	w := g.checkout(g.commit(app("x")))
	w.git("config", "http.extraheader", "AUTHORIZATION: basic "+encoded(writeToken))
	w.environ = append(w.environ, "GITHUB_TOKEN="+readToken, "GITHUB_REPOSITORY=acme/workflows")
	w.fail(toCurrent.and(with{"pull-request": "true"}), "403", "pull-requests: write")
}
