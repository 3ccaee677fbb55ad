package action_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

func TestTheHeadOfAPullRequestGetsItsOwnOutput(t *testing.T) {
	g := serve(newRepository(t))
	g.commit(app("${V}").and(files{".flux-transform.yaml": "{path: apps, output: out, varsFile: [v.env, made.env]}", "v.env": "V=old"}))
	p := g.propose(app("${V}-${MADE}"), files{
		"apps/later.yaml": configMap("later", "x"), "v.env": "V=later", ".flux-transform.yaml": "{path: apps, output: moved, varsFile: [v.env, made.env]}",
	})
	w := g.job(p, p.merge, fleet)
	w.write(files{"made.env": "OTHER=x"})
	w.fail(nil, "::error file=apps/a.yaml,line=6,")
	w.write(files{"made.env": "MADE=topic", "apps/made.yaml": configMap("made", "x")})
	w.fail(nil, "an earlier step has changed apps/made.yaml", "github.head_ref")

	w.write(files{"apps/made.yaml": ""})
	wantEqual(t, w.run(nil).outputs["files"], list+"\nout/a.yaml")
	g.wantValue("topic", "old-topic")
	g.wantFiles("topic", ".flux-transform.yaml", "apps/a.yaml", list, "out/a.yaml", "v.env")
	wantPhrases(t, g.git("log", "-1", "topic"), "Source-Commit: "+p.head)

	// Any other branch gets what is checked out.
	w.run(with{"branch": "preview"})
	g.wantFiles("preview", "moved/.flux-transform.files", "moved/a.yaml", "moved/later.yaml")
}

func TestServerErrorsAreTriedAgain(t *testing.T) {
	for name, m := range map[string]mishap{
		"listing refs":        {method: "GET", suffix: "/info/refs", status: http.StatusServiceUnavailable},
		"a fetch":             {method: "POST", suffix: "git-upload-pack", status: http.StatusInternalServerError},
		"a push":              {method: "POST", suffix: "git-receive-pack", status: http.StatusBadGateway},
		"the answer to one":   {method: "POST", suffix: "git-receive-pack", status: http.StatusGatewayTimeout, isServed: true},
		"the API":             {method: "GET", suffix: "/pulls", status: http.StatusInternalServerError},
		"the API's answer":    {method: "POST", suffix: "/pulls", status: http.StatusBadGateway, isServed: true},
		"a rate limit as 403": {method: "POST", suffix: "/pulls", status: http.StatusForbidden, retryAfter: "1"},
		"a rate limit as 429": {method: "POST", suffix: "/pulls", status: http.StatusTooManyRequests, retryAfter: "1"},
	} {
		t.Run(name, func(t *testing.T) {
			g := serve(newRepository(t))
			w := g.checkout(g.commit(app("x")))
			g.suffer(m)
			s := w.run(toCurrent.and(with{"pull-request": "true"}))
			wantEqual(t, s.outputs["commit-sha"], g.git("rev-parse", g.onlyPull().head))
			wantEqual(t, len(g.mishaps), 0)
		})
	}
}

func TestALongRateLimitIsNamed(t *testing.T) {
	g := serve(newRepository(t))
	g.suffer(mishap{method: "GET", suffix: "/pulls", status: http.StatusForbidden, retryAfter: "3600"})
	s := g.checkout(g.commit(app("x"))).fail(toCurrent.and(with{"pull-request": "true"}), "a wait of 1h0m0s")
	wantAbsent(t, s.log, "pull-requests: write")
	wantEqual(t, g.count("GET", "/pulls"), 1)
}

// signaturesRequired is a ruleset for all branches.
const signaturesRequired = `while read old new ref; do
  case $ref in refs/heads/*) ;; *) continue ;; esac
  git cat-file commit $new | grep -q ^gpgsig && continue
  echo "error: GH013: Repository rule violations found for $ref."
  echo "- Commits must have verified signatures."
  exit 1
done`

func TestSignedCommits(t *testing.T) {
	g := serve(newRepository(t))
	binary := "\x00\xff"
	g.author.write(app("first").and(files{"apps/binary": binary, "apps/run.sh": "true\n", "apps/x/y.txt": "y"}))
	if err := os.Chmod(filepath.Join(g.author.dir, "apps/run.sh"), 0o755); err != nil {
		t.Fatal(err)
	}
	first, second := g.commit(nil), g.commit(app("second").and(files{"apps/x": "a file in place of a folder"}))
	third := g.commit(app("third"))
	g.hook("pre-receive", signaturesRequired)

	w, signing := g.checkout(first), toRendered.and(with{"sign-commits": "true"})
	w.fail(toRendered, "Commits must have verified signatures", "set sign-commits: true")
	wantEqual(t, g.count("POST", "git-receive-pack"), 1)
	w.fail(signing.and(with{"token": personalToken}), "GitHub did not sign", "GitHub App")
	w.fail(signing.and(with{"token": readToken}), "contents: write")

	wantEqual(t, w.run(signing).outputs["commit-sha"], g.git("rev-parse", "rendered"))
	wantEqual(t, g.git("show", "rendered:out/binary"), binary)
	wantPhrases(t, g.git("ls-tree", "rendered", "out/run.sh"), "100755")
	g.checkout(second).run(signing)
	g.wantFiles("rendered", list, "out/a.yaml", "out/binary", "out/run.sh", "out/x")
	wantEqual(t, g.git("rev-list", "--count", "rendered"), "2")
	wantSuperseded(t, w.run(signing), second)

	g.checkout(third).run(signing.and(with{"pull-request": "true"}))
	g.wantValue(g.onlyPull().head, "third")
}

func TestARuleAgainstTheRecordsDoesNotStopTheCommit(t *testing.T) {
	r := newRepository(t)
	older, newer := r.commit(app("older")), r.commit(app("newer"))
	r.hook("update", `case $1 in refs/rendered-from/*) echo "GH013: Repository rule violations found for $1."; exit 1 ;; esac`)
	s := r.checkout(newer).run(toRendered)
	wantPhrases(t, s.log, "::warning title=publish::this source commit could not be recorded")
	wantEqual(t, s.outputs["commit-sha"], r.git("rev-parse", "rendered"))
	wantSuperseded(t, r.checkout(older).run(toRendered), newer)
}

func TestSHA256(t *testing.T) {
	t.Parallel()
	g := serve(initRepository(t, "sha256"))
	older, newer := g.commit(app("older")), g.commit(app("newer"))
	wantEqual(t, len(g.checkout(newer).run(toRendered).outputs["commit-sha"]), 64)
	wantSuperseded(t, g.checkout(older).run(toRendered), newer)

	p := g.propose(app("head"), nil)
	wantPhrases(t, g.job(p, p.merge, fleet).run(diffing).summary, `"newer" -> "head"`)
}
