package action_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

const list = "out/.flux-transform.files"

func TestStartsAnOrphanAndLeavesTheCheckoutAlone(t *testing.T) {
	r := newRepository(t)
	source := r.commit(files{"apps/a.yaml": configMap("a", "${ID}"), ".gitignore": "out\n"})
	w := r.checkout(source)
	w.write(files{"staged.txt": "x", "out/local.yaml": configMap("local", "x")})
	w.git("add", "staged.txt")
	before := testkit.ReadTree(t, w.dir) // .git is part of it.

	s := w.run(toRendered.and(with{
		"vars": "# the chat\r\nID=0012\r\n\r\nOTHER=a=b", "author-name": "Render Bot", "author-email": "bot@example.com",
		"commit-message": "--amend $(x)\n\n---\n# text\n\nSigned-off-by: Render Bot <bot@example.com>",
	}))
	r.wantFiles("rendered", list, "out/a.yaml")
	r.wantValue("rendered", `"0012"`)
	wantEqual(t, r.git("log", "--format=%an <%ae> %cn [%P]%n%B", "rendered"), "Render Bot <bot@example.com> Render Bot []\n"+
		"--amend $(x)\n\n---\n# text\n\nSigned-off-by: Render Bot <bot@example.com>\nSource-Commit: "+source+"\nOutput-Folder: out\n")
	want := map[string]string{"changed": "true", "files": list + "\nout/a.yaml", "commit-sha": r.git("rev-parse", "rendered"), "pull-request-url": ""}
	if !maps.Equal(s.outputs, want) {
		t.Errorf("outputs: %q", s.outputs)
	}
	if !maps.Equal(before, testkit.ReadTree(t, w.dir)) {
		t.Error("the checkout has changed")
	}
	r.git("fsck", "--strict")
}

func TestPrunesOnlyItsOwnFilesAndMakesNoEmptyCommit(t *testing.T) {
	r := newRepository(t)
	first := r.commit(files{"apps/a.yaml": configMap("a", "x"), "apps/old/b.yaml": configMap("b", "x"), "out/OWNERS": "x"})
	r.checkout(first).run(toCurrent)
	r.author.git("pull", "origin", "main")

	w := r.checkout(r.commit(files{"apps/old": ""}))
	w.git("checkout", "-b", "main")
	w.environ = []string{"GITHUB_REF=refs/heads/other"} // The branch that is checked out counts.
	wantPhrases(t, w.run(toCurrent).summary, "#### Flux would prune (1)", "ConfigMap/b  in out/old", "-  name: b")
	r.wantFiles("main", "apps/a.yaml", list, "out/OWNERS", "out/a.yaml")

	tip := r.git("rev-parse", "main")
	for _, again := range []*workspace{w, r.checkout(tip)} {
		s := again.run(toCurrent)
		wantEqual(t, s.outputs["changed"]+s.outputs["files"]+s.outputs["commit-sha"], "false")
		wantEqual(t, len(s.commands()), 0)
	}
	wantEqual(t, r.git("rev-parse", "main"), tip)
}

func TestCommitsNamesModesAndBytesExactly(t *testing.T) {
	r := newRepository(t)
	odd, binary := "a \"b\"\\ü*\n.txt", "\x00\r\n\xff\ndone\n"
	r.author.write(files{"apps/a.yaml": configMap("a", "x"), "apps/" + odd: binary, "apps/run.sh": "true\n", "apps/x/y.txt": "y"})
	if err := os.Chmod(filepath.Join(r.author.dir, "apps/run.sh"), 0o755); err != nil {
		t.Fatal(err)
	}
	r.checkout(r.commit(nil)).run(toRendered)
	wantEqual(t, r.git("show", "rendered:out/"+odd)+"\n", binary)
	wantPhrases(t, r.git("ls-tree", "rendered", "out/run.sh"), "100755")

	s := r.checkout(r.commit(files{"apps/x": "a file in place of a folder"})).run(toRendered)
	wantEqual(t, s.outputs["files"], list+"\nout/x\nout/x/y.txt")
	r.wantFiles("rendered", list, "out/"+odd, "out/a.yaml", "out/run.sh", "out/x")
}

func TestSplitKeepsAnObjectsName(t *testing.T) {
	r := newRepository(t)
	role := "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: system:metrics-server\n"
	s := r.checkout(r.commit(files{"apps/role.yaml": role})).run(toRendered.and(with{"split": "true"}))
	wantAbsent(t, s.outputs["files"], ":")
	wantPhrases(t, r.git("show", "rendered"), "+  name: system:metrics-server")
	wantPhrases(t, s.summary, "#### Added (1)", "ClusterRole/system:metrics-server  in out")
}

func TestARecursiveBuildKeepsASkippedFolderAndChecksRelinks(t *testing.T) {
	r := newRepository(t)
	kustomization := func(name, source string) string {
		return "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: " + name + ", namespace: flux-system}\n" +
			"spec: {path: ./apps, sourceRef: {kind: GitRepository, name: " + source + "}}\n"
	}
	inputs := toRendered.and(with{"mode": "recursive", "path": "cluster"})
	r.checkout(r.commit(files{
		"apps/a.yaml": configMap("a", "x"), "cluster/a.yaml": kustomization("a", "flux-system"), "cluster/b.yaml": kustomization("b", "flux-system"),
	})).run(inputs)
	w := r.checkout(r.commit(files{"cluster/b.yaml": kustomization("b", "elsewhere")}))
	s := w.run(inputs)
	wantEqual(t, s.outputs["files"], "out/manifests.yaml")
	wantPhrases(t, s.summary, "1 Kustomization built, 1 not followed")
	wantPhrases(t, r.git("show", "rendered:out/flux-system/b/manifests.yaml"), "kind: ConfigMap")

	inputs["relink"] = "GitRepository/rendered"
	wantPhrases(t, w.run(inputs).log, "set relink-path")
	wantAbsent(t, w.run(inputs.and(with{"relink-path": "./out/"})).log, "set relink-path")
}

func TestTargetsShareACommitAndAFault(t *testing.T) {
	r := newRepository(t)
	w := r.checkout(r.commit(files{
		"apps/a.yaml": configMap("a", "${V}"),
		"ci/config.yaml": "path: ../apps\ntargets:\n- {name: a, output: ../out, substitute: {V: a}}\n" +
			"- {name: b, output: ../more, substitute: {V: b}}\n- {name: broken, output: ../never, always: true}\n",
	}))
	inputs := with{"config": "ci/config.yaml", "branch": "env/prod"}
	w.fail(inputs, "::error file=apps/a.yaml,line=6,col=10,title=undefined-variable::")
	wantEqual(t, r.git("for-each-ref", "--format=%(refname)"), "refs/heads/main")

	w.run(inputs.and(with{"target": "a\nb"}))
	r.wantFiles("env/prod", "more/.flux-transform.files", "more/a.yaml", list, "out/a.yaml")
	wantEqual(t, r.git("rev-list", "--count", "env/prod"), "1")
}

func TestTheCurrentBranchOfAPullRequestIsItsHead(t *testing.T) {
	r := newRepository(t)
	base := r.commit(app("main"))
	r.author.git("checkout", "-b", "topic")
	head := r.commit(app("topic"))
	r.checkout(head).inPullRequest("pull_request", "acme/fleet", "topic").run(toCurrent)
	r.wantValue("topic", "topic")

	r.checkout(head).inPullRequest("pull_request", "acme/fleet", "gone").fail(toCurrent, "does not have the current branch, gone")
	r.checkout(head).inPullRequest("pull_request_target", "fork/fleet", "main").fail(toCurrent, "set the input branch")
	r.checkout(head).inPullRequest("pull_request", "fork/fleet", "main").fail(toCurrent, "from a fork", "check: true")
	wantEqual(t, r.git("rev-parse", "main"), base)
}

func TestWrongInputsChangeNothing(t *testing.T) {
	r := newRepository(t)
	w := r.checkout(r.commit(files{"apps/a.yaml": configMap("a", "x"), "targets.yaml": "{mode: build, path: apps, output: out}"}))
	w.write(files{"empty/README": "x", "apps/a.yaml": "", "fresh/a.yaml": configMap("a", "x")})
	for phrase, inputs := range map[string]with{
		"there is nothing to render":       {"path": ""},
		"output: name the folder":          {"output": ""},
		"is or holds the input":            {"output": "."},
		"must lie inside the checkout":     {"output": "../out"},
		"cannot be an output folder":       {"output": ".git/out"},
		"apps/a.yaml is a file":            {"output": "apps/a.yaml/out", "branch": "main"},
		`push: "no" is not true or false`:  {"push": "no"},
		`--split: "yes" is not`:            {"split": "yes"},
		`mode: "fast" is not one of`:       {"mode": "fast"},
		"the config file asks for build":   {"mode": "render", "path": "", "config": "targets.yaml"},
		"either --target or a path":        {"target": "a"},
		"file=missing.yaml":                {"config": "missing.yaml"},
		"registry: it takes one value":     {"registry": "a.test\nb.test"},
		"vars: line 2 is not NAME=VALUE":   {"vars": "KEY=begin\nrest/of/key=="},
		"author-name: Git allows no":       {"author-name": "a\nfrom main"},
		"diff needs a pull request":        {"diff": "true"},
		"a step of its own":                {"diff": "true", "check": "true"},
		"leave author-name":                {"sign-commits": "true", "author-name": "a"},
		`"--mirror" is not a branch name`:  {"branch": "--mirror"},
		`"a:main" is not a branch name`:    {"branch": "a:main"},
		"Flux would prune everything":      {"path": "empty"},
		"diff need the input":              {"pull-request": "true"},
		"needs the branch rendered to exi": {"pull-request": "true", "token": writeToken},
	} {
		wantAbsent(t, w.fail(toRendered.and(with{"path": "fresh"}).and(inputs), phrase).log, "rest/of/key")
	}
	w.environ = []string{"GITHUB_REF=refs/tags/v1"}
	w.fail(toCurrent, "set the input branch")
	wantEqual(t, r.git("for-each-ref", "--format=%(refname)"), "refs/heads/main")
}

func TestSecretsAreNeverCommitted(t *testing.T) {
	r := newRepository(t)
	w := r.checkout(r.commit(app("${PASSWORD}")))
	w.write(files{"secret.env": "PASSWORD=hunter2\n"})
	for _, mode := range []with{{}, {"mode": "build"}, {"check": "true"}, {"push": "false"}} {
		s := w.fail(toRendered.and(with{"secret-vars-file": "secret.env"}).and(mode), "file=apps/a.yaml,line=6,col=10,title=secret-in-output", "undefined: keep")
		wantAbsent(t, s.log+s.summary, "hunter2")
	}
	s := w.fail(toRendered.and(with{"token": writeToken, "vars": "PASSWORD=" + writeToken, "explain": "true"}), "secret-in-output")
	wantAbsent(t, s.log+s.summary, writeToken)
	wantEqual(t, r.git("branch", "--list", "rendered")+w.git("status", "--porcelain"), "?? secret.env")

	w.run(toRendered.and(with{"vars": "OTHER=x", "undefined": "keep"}))
	r.wantValue("rendered", "${PASSWORD}")
}

func TestRefusesConvertedLineEnds(t *testing.T) {
	r := newRepository(t)
	w := r.checkout(r.commit(app("x")))
	w.git("config", "core.autocrlf", "true")
	wantAbsent(t, w.run(toRendered).log, "CRLF")
	w.write(files{"apps": ""})
	w.git("checkout", "--", "apps")
	w.fail(toRendered, "the checkout has CRLF where Git stores LF", "eol=lf")
}

func TestAFileThatGitIgnoresIsNotPushed(t *testing.T) {
	r := newRepository(t)
	w := r.checkout(r.commit(app("x").and(files{".gitignore": "*.agekey\n*.dec.yaml\n"})))
	w.write(files{"apps/key.agekey": "key", "apps/b.dec.yaml": configMap("b", "x"), "apps/new.yaml": configMap("new", "x")})
	w.run(toRendered)
	r.wantFiles("rendered", list, "out/a.yaml", "out/new.yaml")
}
