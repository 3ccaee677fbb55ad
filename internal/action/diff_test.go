package action_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

const fleet = "acme/fleet"

var diffing = with{"path": "apps", "mode": "build", "diff": "true"}

func TestDiffKeepsOneCommentAndCommitsNothing(t *testing.T) {
	g := serve(newRepository(t))
	g.commit(app("base"))
	p := g.propose(app("first"), files{"apps/other.yaml": configMap("other", "x")})
	w, temp := g.job(p, p.merge, fleet), t.TempDir()
	w.environ = append(w.environ, "TMPDIR="+temp)
	checkout, refs := testkit.ReadTree(t, w.dir), g.git("for-each-ref")
	g.suffer(mishap{method: "POST", suffix: "/comments", status: http.StatusBadGateway, isServed: true})
	s := w.run(diffing)
	wantEqual(t, len(g.bodies()), 1)
	for _, text := range []string{g.bodies()[0], s.summary, s.log} {
		wantPhrases(t, text, `data.value: "base" -> "first"`)
		wantAbsent(t, text, "ConfigMap/other")
	}
	wantEqual(t, s.outputs["changed"], "true")
	wantEqual(t, g.git("for-each-ref"), refs)
	wantEqual(t, maps.Equal(checkout, testkit.ReadTree(t, w.dir)), true)
	wantEqual(t, len(testkit.ReadTree(t, temp)), 0)

	// Someone's copy of the comment comes first, and stays as it is.
	copied := g.bodies()[0]
	g.comments = []*comment{{1, copied, user{"someone", "User"}}, {2, copied, g.comments[0].User}}
	later := g.propose(app("second"), files{"apps/third.yaml": configMap("third", "x")})
	g.job(later, later.head, fleet).run(diffing)
	wantPhrases(t, w.run(diffing).log, "has a newer commit")
	wantEqual(t, len(g.bodies()), 2)
	wantEqual(t, g.bodies()[0], copied)
	wantPhrases(t, g.bodies()[1], "0 added, 1 changed, 0 removed", `"base" -> "second"`)

	// Other inputs have a comment of their own, which a person's token finds again too.
	for range 2 {
		g.job(later, later.merge, fleet).run(diffing.and(with{"path": "./apps", "token": personalToken}))
	}
	wantEqual(t, len(g.bodies()), 3)
}

func TestEachJobOfAMatrixKeepsItsOwnComment(t *testing.T) {
	g := serve(newRepository(t))
	g.commit(app("base"))
	for _, value := range []string{"first", "second"} {
		p := g.propose(app(value), nil)
		for _, inputs := range []with{{"vars": "A=eu\nB=" + p.head}, {"vars": "A=us\nB=" + p.head}, {"registry": "a.test"}, {"mode": "render"}} {
			g.job(p, p.merge, fleet).run(diffing.and(inputs))
		}
		for _, matrix := range []string{"null", "{\n  \"region\": \"eu\"\n}"} {
			w := g.job(p, p.merge, fleet)
			w.environ = append(w.environ, "FLUX_TRANSFORM_MATRIX="+matrix)
			w.run(diffing)
		}
		all := strings.Join(g.bodies(), "\n")
		wantEqual(t, len(g.bodies()), 6)
		wantEqual(t, strings.Count(all, `"base" -> "`+value+`"`), 6)
		wantPhrases(t, all, `matrix: { "region": "eu" }`)
		wantAbsent(t, all, "A=eu", "null")
	}
}

func TestDiffWithoutTheRightToCommentWritesTheSummary(t *testing.T) {
	g := serve(newRepository(t))
	g.commit(app("base"))
	p := g.propose(app("head"), nil)
	wantPhrases(t, g.job(p, p.merge, "fork/fleet").run(diffing).summary, `"base" -> "head"`)
	wantEqual(t, g.count("GET", "/comments"), 0)

	s := g.job(p, p.merge, fleet).run(diffing.and(with{"token": readToken}))
	wantPhrases(t, s.summary, `"base" -> "head"`, "pull-requests: write")
	wantEqual(t, len(g.bodies()), 0)
}

func TestDiffCommentFitsStaysTextAndHidesSecrets(t *testing.T) {
	g := serve(newRepository(t))
	g.commit(app("base"))
	var many strings.Builder
	for i := range 500 {
		many.WriteString("---\n" + configMap(fmt.Sprintf("%0200d", i), "x"))
	}
	p := g.propose(app(`"${PASSWORD} ${TOKEN}"`).and(files{"apps/0.yaml": configMap(`"-odd\n`+"```"+`\n@odd <b>"`, "x") + many.String()}), nil)
	w := g.job(p, p.merge, fleet)
	w.write(files{"secret.env": "PASSWORD=hunter2\n"})
	s := w.run(diffing.and(with{"mode": "render", "secret-vars-file": "secret.env", "vars": "TOKEN=" + writeToken}))
	body := g.bodies()[0]
	wantPhrases(t, body, "501 added, 1 changed", "Truncated", "@odd <b>")
	wantPhrases(t, s.summary, "data.value: ", "(secret)")
	wantAbsent(t, outsideCode(t, body)+outsideCode(t, s.summary), "odd")
	wantAbsent(t, body+s.summary+s.log, "hunter2", writeToken)
}

func (f files) and(more files) files {
	merged := maps.Clone(f)
	maps.Copy(merged, more)
	return merged
}

func TestDiffSaysThatTheHeadDoesNotBuild(t *testing.T) {
	g := serve(newRepository(t))
	g.commit(app("base"))
	p := g.propose(app("["), nil)
	g.job(p, p.merge, fleet).fail(diffing, "::error file=apps/a.yaml")
	wantPhrases(t, g.bodies()[0], "The head does not build")
	wantAbsent(t, g.bodies()[0], "would prune")
}

// withSubmodule commits a submodule at apps/lib, and returns its repository.
func withSubmodule(r *repository) *repository {
	lib := initRepository(r.t, "sha1")
	lib.commit(files{"lib.yaml": configMap("lib", "old")})
	r.author.git("-c", "protocol.file.allow=always", "submodule", "add", "file://"+lib.dir, "apps/lib")
	r.commit(app("x"))
	return lib
}

func (w *workspace) checkOutSubmodules() {
	w.git("-c", "protocol.file.allow=always", "submodule", "update", "--init", "--depth=1")
}

func TestASubmoduleMustBeCheckedOutAndIsThenCommitted(t *testing.T) {
	r := newRepository(t)
	withSubmodule(r)
	w := r.checkout(r.git("rev-parse", "main"))
	for _, mode := range []string{"render", "build"} {
		w.fail(toRendered.and(with{"mode": mode}), "apps/lib is not checked out", "submodules: recursive")
	}
	wantEqual(t, r.git("branch", "--list", "rendered"), "")

	w.checkOutSubmodules()
	w.run(toRendered)
	r.wantFiles("rendered", list, "out/a.yaml", "out/lib/lib.yaml")
}

func TestDiffFetchesTheBaseOfASubmodule(t *testing.T) {
	g := serve(newRepository(t))
	withSubmodule(g.repository).commit(files{"lib.yaml": configMap("lib", "new")})
	g.author.git("-C", "apps/lib", "pull", "origin", "main")
	g.author.git("config", "submodule.recurse", "true")
	g.author.git("checkout", "--no-recurse-submodules", "-B", "topic")
	head := g.commit(nil)
	g.author.git("checkout", "main")
	g.head = head
	p := proposed{base: g.git("rev-parse", "main"), head: head}
	w := g.job(p, head, fleet)
	w.checkOutSubmodules()
	wantPhrases(t, w.run(diffing).summary, "ConfigMap/lib", `"old" -> "new"`)
}
