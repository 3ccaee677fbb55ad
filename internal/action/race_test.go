package action_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func wantSuperseded(t *testing.T, s step, newer string) {
	t.Helper()
	wantPhrases(t, s.log, "::warning title=superseded::", newer)
	wantEqual(t, s.outputs["changed"], "false")
}

func TestAnOlderRunThatLosesARaceGivesWay(t *testing.T) {
	for name, values := range map[string][]string{
		"the branch is new":             {"older", "newer"},
		"the branch exists":             {"first", "older", "newer"},
		"the newer run changes nothing": {"first", "older", "first"},
	} {
		t.Run(name, func(t *testing.T) {
			g := serve(newRepository(t))
			if len(values) == 3 {
				g.checkout(g.commit(app(values[0]))).run(toRendered)
				values = values[1:]
			}
			older, newer := g.commit(app(values[0])), g.commit(app(values[1]))
			g.onPush(1, func() { g.checkout(newer).start(toRendered) })
			wantSuperseded(t, g.checkout(older).run(toRendered), newer)
			g.wantValue("rendered", values[1])
		})
	}
}

func TestANewerRunThatLosesARaceRetries(t *testing.T) {
	g := serve(newRepository(t))
	older := g.commit(files{"apps/a.yaml": configMap("a", "older"), "apps/stale.yaml": configMap("stale", "x")})
	newer := g.commit(files{"apps/a.yaml": configMap("a", "newer"), "apps/stale.yaml": ""})
	g.onPush(1, func() { g.checkout(older).start(toCurrent) })
	g.checkout(newer).run(toCurrent)
	g.wantValue("main", "newer")
	g.wantFiles("main", "apps/a.yaml", list, "out/a.yaml")
	wantEqual(t, strings.Join(strings.Fields(g.git("log", "--format=%(trailers:key=Source-Commit,valueonly)", "main")), " "), newer+" "+older)
}

func TestRunsAtOnceAllGetThrough(t *testing.T) {
	r := newRepository(t)
	source := r.commit(app("x"))
	var jobs sync.WaitGroup
	var want []string
	for i := range 4 {
		w, output := r.checkout(source), fmt.Sprintf("out%d", i)
		want = append(want, output+"/.flux-transform.files", output+"/a.yaml")
		jobs.Go(func() { wantPhrases(t, w.start(toRendered.and(with{"output": output})).log, "Committed") })
	}
	jobs.Wait()
	r.wantFiles("rendered", want...)
}

func TestRetriesAreBounded(t *testing.T) {
	g := serve(newRepository(t))
	w := g.checkout(g.commit(app("x")))
	g.onPush(100, func() { g.commit(nil) })
	w.fail(toCurrent, "gave up after 10 attempts")
	wantEqual(t, g.git("rev-list", "--count", "main"), "11")
}

func TestOrderAfterAForcePush(t *testing.T) {
	r := serve(newRepository(t))
	base := r.commit(app("base"))
	dropped := r.checkout(r.commit(app("dropped")))
	dropped.run(toRendered)

	r.author.git("reset", "--hard", base)
	replacement := r.commit(app("replacement"))
	r.checkout(replacement).run(toRendered)
	wantSuperseded(t, dropped.run(toRendered), replacement)
	r.wantValue("rendered", "replacement")

	r.author.git("reset", "--hard", base)
	last := r.commit(app("last"))
	r.git("gc", "--prune=now")
	r.checkout(last).run(toRendered)
	r.wantValue("rendered", "last")
}

func TestUnrelatedCommitsGoByDate(t *testing.T) {
	r := newRepository(t)
	base := r.commit(nil)
	tag := func(name, date string) *workspace {
		r.author.git("checkout", "--detach", base)
		r.author.write(app(name))
		r.author.git("add", "--all")
		r.author.try(append([]string{"GIT_COMMITTER_DATE=" + date}, committer...), "git", "commit", "--message=Release")
		r.author.git("push", "origin", "HEAD:refs/tags/"+name)
		w := r.checkout(r.git("rev-parse", name))
		w.environ = []string{"GITHUB_REF=refs/tags/" + name}
		return w
	}
	early, late := tag("early", "2020-01-01T00:00:00Z"), tag("late", "2021-01-01T00:00:00Z")
	early.run(toRendered)
	late.run(toRendered)
	wantSuperseded(t, early.run(toRendered), r.git("rev-parse", "late"))
}

func TestOrderOfACommitThatWasNeverPushed(t *testing.T) {
	r := newRepository(t)
	older := r.commit(app("older"))
	w := r.checkout(older)
	w.write(app("newer"))
	w.git("commit", "--all", "--message=Local")
	newer := w.git("rev-parse", "HEAD")
	w.run(toRendered)
	w.git("checkout", older)
	wantSuperseded(t, w.run(toRendered), newer)
}

func TestTheTrailerGuardsACopyWithoutRecords(t *testing.T) {
	r := newRepository(t)
	older, newer := r.commit(app("older")), r.commit(app("newer"))
	r.checkout(newer).run(toRendered)
	r.git("update-ref", "-d", r.git("for-each-ref", "--format=%(refname)", "refs/rendered-from"))
	wantSuperseded(t, r.checkout(older).run(toRendered), newer)
}

func TestOutputThatALaterCommitBroughtStays(t *testing.T) {
	g := serve(newRepository(t))
	older := g.commit(app("older"))
	g.commit(files{"out/OWNERS": "x"})
	g.checkout(older).run(toCurrent)

	g.author.git("pull", "origin", "main")
	newer := g.commit(files{"apps/a.yaml": configMap("a", "newer"), "out/a.yaml": configMap("a", "newer")})
	wantSuperseded(t, g.checkout(older).run(toCurrent), newer)
	g.wantValue("main", "newer")
}

func TestABranchBelowAnotherIsNoRace(t *testing.T) {
	r := newRepository(t)
	w := r.checkout(r.commit(app("x")))
	for _, branch := range []string{"rendered", "env/eu/prod", "flux-transform-pr"} {
		r.git("branch", branch, "main")
	}
	for other, inputs := range map[string]with{
		"rendered": {"branch": "rendered/eu/prod"}, "env/eu/prod": {"branch": "env"}, "flux-transform-pr": {"pull-request": "true", "token": personalToken},
	} {
		s := w.fail(toCurrent.and(inputs), "beside refs/heads/"+other+":", "another name")
		wantAbsent(t, s.log, "another push came first", "run the job again")
	}
	w.run(toCurrent.and(with{"branch": "env/eu/prod-2"}))
}
