package action_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

var (
	checking = toCurrent.and(with{"check": "true"})
	writing  = toCurrent.and(with{"push": "false"})
)

// withoutGit is a workspace that is no checkout.
func withoutGit(t *testing.T, content files) *workspace {
	t.Helper()
	t.Parallel()
	w := &workspace{folder: folder{t, t.TempDir()}}
	w.write(content)
	return w
}

func TestCheckComparesWithTheCheckout(t *testing.T) {
	w := withoutGit(t, app("x")).inPullRequest("pull_request", "fork/fleet", "main")
	s := w.fail(checking, "title=out-of-date")
	wantPhrases(t, s.log, "+  value: x")
	wantEqual(t, s.outputs["changed"], "true")
	wantEqual(t, len(testkit.ReadTree(t, w.dir)), 1)

	wantEqual(t, w.run(writing).outputs["files"], list+"\nout/a.yaml")
	wantEqual(t, w.run(checking).outputs["changed"], "false")
}

func TestCheckAndPreviewCompareWithAnotherBranch(t *testing.T) {
	r := newRepository(t)
	first := r.checkout(r.commit(app("first")))
	first.run(toRendered)
	first.run(toRendered.and(checking))

	second := r.checkout(r.commit(app("second")))
	refs := r.git("for-each-ref")
	second.fail(toRendered.and(checking), "title=out-of-date")
	wantPhrases(t, second.run(toRendered.and(writing)).summary, "0 added, 1 changed, 0 removed", "-  value: first\n+  value: second")
	wantEqual(t, testkit.ReadTree(t, second.dir)["out/a.yaml"], configMap("a", "second"))
	wantEqual(t, r.git("for-each-ref"), refs)
}

func TestSealsByDefaultAndCheckAcceptsEither(t *testing.T) {
	w := withoutGit(t, app("$${HOME}"))
	const sealed = "substitute: disabled"
	variables := with{"vars": "A=b"}
	w.run(writing.and(variables))
	wantPhrases(t, testkit.ReadTree(t, w.dir)["out/a.yaml"], sealed)
	w.run(checking.and(variables))

	w.run(writing.and(variables).and(with{"seal": "false"}))
	wantAbsent(t, testkit.ReadTree(t, w.dir)["out/a.yaml"], sealed)
	w.run(checking.and(variables))
	w.fail(checking.and(variables).and(with{"seal": "true"}), "out-of-date")
}

func TestOptionsTakeOneValuePerLine(t *testing.T) {
	w := withoutGit(t, files{
		"apps/a.yaml": "apiVersion: v1\nkind: Pod\nspec: {containers: [{image: 'a:${A}'}, {image: 'quay.io/b:${B}'}, {image: 'c:${INPUT_PATH:=1}'}]}\n",
		"a.env":       "A=1", "b.env": "B=2",
	})
	w.run(writing.and(with{"vars-file": "a.env\nb.env\n", "mirror": "docker.io=hub.test\nquay.io=quay.test", "env": "true"}))
	wantPhrases(t, testkit.ReadTree(t, w.dir)["out/a.yaml"], "hub.test/a:1", "quay.test/b:2", "hub.test/c:1")
}

func TestTenAnnotationsAndEveryFaultInTheLog(t *testing.T) {
	r := newRepository(t)
	sources := files{}
	for i := range 12 {
		sources[fmt.Sprintf("apps/%02d.yaml", i)] = configMap("a", "${MISSING}")
	}
	// The checkout lies in a folder of the workspace.
	w := r.checkout(r.commit(sources))
	name := filepath.Base(w.dir)
	w.dir = filepath.Dir(w.dir)
	s := w.fail(with{"path": name + "/apps", "output": name + "/out", "always": "true"}, "::error file=apps/00.yaml,line=6,col=10,")
	wantEqual(t, len(s.commands()), 10)
	wantPhrases(t, s.log, "apps/11.yaml:6:10: ")
	wantPhrases(t, s.summary, "apps/11.yaml:6:10: ")
}

// outsideCode returns the lines that CommonMark does not put in a fenced block.
func outsideCode(t *testing.T, markdown string) string {
	t.Helper()
	var outside strings.Builder
	fence := ""
	for line := range strings.Lines(strings.ReplaceAll(markdown, "\r", "\n")) {
		switch trimmed := strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(trimmed, "```"):
			fence = strings.TrimRight(trimmed, "dftexi")
		case fence == "":
			outside.WriteString(line)
		case strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, "`") == "":
			fence = ""
		}
	}
	wantEqual(t, fence, "")
	return outside.String()
}

func TestContentStaysText(t *testing.T) {
	text := "::error::odd\n##[error]odd\r::warning::odd\n````\n</pre><b>odd</b>\n"
	w := withoutGit(t, files{
		"apps/a.yaml": configMap(`"odd\n`+"```"+`\n::error::odd"`, "x"), "apps/notes.txt": text,
		"apps/odd\n_GitHubActionsFileCommandDelimeter_\nodd=1": "x",
	})
	w.run(writing)
	w.write(files{"apps/notes.txt": text + "more", "out/a.yaml": "", "out/odd\n_GitHubActionsFileCommandDelimeter_\nodd=1": ""})
	s := w.fail(checking)
	wantPhrases(t, s.log, "##[error]odd")
	wantPhrases(t, s.summary, "<b>odd</b>", "ConfigMap/odd")
	wantAbsent(t, strings.Join(s.commands(), "\n")+outsideCode(t, s.summary), "odd")
	wantEqual(t, strings.Join(slices.Sorted(maps.Keys(s.outputs)), " "), "changed commit-sha files pull-request-url")
}

func TestTheLogAndTheSummaryMaskASecret(t *testing.T) {
	secret := func(password string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: " + password + "}}\n"
	}
	w := withoutGit(t, app("x").and(files{"apps/s.yaml": secret("Hunter2-old")}))
	added := w.run(writing)
	w.write(files{"apps/s.yaml": secret("Hunter2-new")})
	changed := w.fail(checking)
	wantPhrases(t, changed.log, "stringData.password: (secret) -> (secret)")
	w.write(app("Hunter2-old"))
	w.write(files{"apps/s.yaml": secret("Hunter2-old")})
	copied := w.fail(checking)
	wantPhrases(t, copied.summary, "data.value: (secret) -> (secret)")
	w.write(app("x").and(files{"apps/s.yaml": ""}))
	for _, s := range []step{added, changed, copied, w.run(writing)} {
		wantPhrases(t, s.summary, "its lines are not shown")
		wantAbsent(t, s.log+s.summary, "Hunter2")
	}
}

func TestTheSummaryFitsInOneMebibyte(t *testing.T) {
	var many strings.Builder
	for i := range 6000 {
		many.WriteString("---\n" + configMap(fmt.Sprintf("%0200d", i), "é"))
	}
	s := withoutGit(t, files{"apps/a.yaml": many.String()}).run(writing)
	if len(s.summary) > 1<<20 {
		t.Errorf("the summary has %d bytes", len(s.summary))
	}
	wantPhrases(t, outsideCode(t, s.summary), "6000 added", "Truncated")
}
