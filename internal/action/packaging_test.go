package action_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// yamlBlocks returns the examples of a page.
func yamlBlocks(page string) []string {
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// The workflows are made to use the local action.yml, so that actionlint checks their inputs too.
func TestActionlintPassesEveryWorkflow(t *testing.T) {
	w := withoutGit(t, files{"action.yml": readFile(t, top(t, "action.yml"))})
	w.git("init")
	texts := yamlBlocks(readFile(t, top(t, "README.md")))
	for _, dir := range []string{".github", "docs", "examples"} {
		for _, text := range testkit.ReadTree(t, top(t, dir)) {
			if blocks := yamlBlocks(text); blocks != nil {
				texts = append(texts, blocks...)
			} else {
				texts = append(texts, text)
			}
		}
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return !strings.Contains(text, "runs-on:") })
	if len(texts) < 7 {
		t.Fatalf("found only %d workflows", len(texts))
	}
	for i, text := range texts {
		w.write(files{fmt.Sprintf(".github/workflows/%d.yaml", i): regexp.MustCompile(ownRepository+`@\S+`).ReplaceAllString(text, "./")})
	}
	w.pass("actionlint")
}

// pass runs a checker, which must find nothing.
func (f folder) pass(tool string, args ...string) {
	f.t.Helper()
	if output, code := f.try(nil, testkit.Tool(f.t, tool), args...); code != 0 {
		f.t.Errorf("%s: %s", tool, output)
	}
}

func TestShellcheckPassesTheScript(t *testing.T) {
	withoutGit(t, nil).pass("shellcheck", top(t, "cmd/action/find.sh"))
}

func TestGoReleaserAcceptsItsConfig(t *testing.T) {
	newRepository(t).author.pass("goreleaser", "check", top(t, ".goreleaser.yaml"))
}

// hookRepository commits the program as it is in the work tree, and returns the commit.
func hookRepository(r *repository) string {
	for _, name := range []string{"go.mod", "go.sum", ".pre-commit-hooks.yaml"} {
		r.author.write(files{name: readFile(r.t, top(r.t, name))})
	}
	for _, dir := range []string{"api", "cmd", "internal", "transform"} {
		if err := os.CopyFS(filepath.Join(r.author.dir, dir), os.DirFS(top(r.t, dir))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			r.t.Fatal(err)
		}
	}
	return r.commit(nil)
}

// It follows docs/pre-commit.md.
func TestPreCommitRendersACommit(t *testing.T) {
	preCommit := testkit.Tool(t, "pre-commit")
	hooks := newRepository(t)
	examples := yamlBlocks(readFile(t, top(t, "docs/pre-commit.md")))
	config := strings.NewReplacer("https://github.com/"+ownRepository, "file://"+hooks.dir, "v0.1.0", hookRepository(hooks)).Replace(examples[1])

	user := folder{t, t.TempDir()}
	user.git("init")
	user.write(files{
		".flux-transform.yaml": examples[0], "apps/a.yaml": configMap("a", "${chat_id}"), "apps/b.yaml": configMap("b", "x"),
		".pre-commit-config.yaml": config + "      - id: flux-transform-check\n        language_version: system\n      - id: flux-transform-lint\n        stages: [manual]\n",
	})
	// pre-commit sets a GOPATH of its own, whose module cache would be empty.
	modules, _ := user.try(nil, "go", "env", "GOMODCACHE")
	environ := append([]string{"PRE_COMMIT_HOME=" + t.TempDir(), "GOMODCACHE=" + strings.TrimSpace(modules)}, committer...)
	expect := func(wantCode int, phrase, name string, args ...string) {
		t.Helper()
		if output, code := user.try(environ, name, args...); code != wantCode || !strings.Contains(output, phrase) {
			t.Fatalf("%q: want exit %d and %q, got %d:\n%s", args, wantCode, phrase, code, output)
		}
	}
	commit := []string{"commit", "--message=Change"}

	expect(0, "installed", preCommit, "install")
	user.git("add", "--all")
	expect(1, "rendered anew", "git", commit...)
	expect(1, "is not in the commit", "git", commit...)
	user.git("add", "manifests")
	expect(0, "Passed", "git", commit...)
	wantPhrases(t, user.git("show", "HEAD:manifests/a.yaml"), `value: "123456789"`)
	(&workspace{folder: user}).run(with{"check": "true"})

	user.git("rm", "apps/b.yaml")
	expect(1, "manifests/b.yaml is stale", preCommit, "run", "flux-transform-check")
	expect(1, "rendered anew", "git", commit...)
	expect(0, "delete mode 100644 manifests/b.yaml", "git", append(commit, "--all")...)

	// pre-commit hides the output that the commit lacks, so the hook writes it again.
	user.write(files{"apps/a.yaml": configMap("a", "${chat_id} # new"), "apps/draft.yaml": configMap("draft", "x")})
	expect(1, "rendered anew; files that changed: 1", "git", append(commit, "apps/a.yaml")...)
	expect(1, "rendered anew; files that changed: 1", "git", append(commit, "apps/a.yaml")...)
	expect(0, "2 files changed", "git", append(commit, "apps/a.yaml", "manifests")...)
	expect(1, "apps/a.yaml:6:10", preCommit, "run", "--hook-stage=manual", "flux-transform-lint")
}

// Only for this language does pre-commit bring Go, and take a language_version.
func TestTheHooksLetPreCommitInstallGo(t *testing.T) {
	hooks := readYAML[[]struct{ Language string }](t, ".pre-commit-hooks.yaml")
	wantEqual(t, len(hooks), 3)
	for _, hook := range hooks {
		wantEqual(t, hook.Language, "golang")
	}
}

func TestThePreCommitPageNamesTheGoOfTheModule(t *testing.T) {
	version := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(readFile(t, top(t, "go.mod")))[1]
	wantPhrases(t, readFile(t, top(t, "docs/pre-commit.md")), "Go "+version)
}

// With go-version-file, setup-go installs the oldest Go that go.mod allows.
func TestReleasesHaveACurrentGoAndProvenance(t *testing.T) {
	release, ci := readFile(t, top(t, ".github/workflows/release.yaml")), readFile(t, top(t, ".github/workflows/ci.yaml"))
	wantAbsent(t, release+readFile(t, top(t, "action.yml")), "go-version-file")
	wantEqual(t, strings.Count(release, "check-latest: true"), strings.Count(release, "actions/setup-go"))
	wantPhrases(t, ci, "govulncheck")
	wantPhrases(t, release, "govulncheck", "subject-checksums: dist/checksums.txt", "subject-digest:")

	type job struct {
		Permissions map[string]string
		Steps       []struct{ Uses string }
	}
	for name, job := range readYAML[struct{ Jobs map[string]job }](t, ".github/workflows/release.yaml").Jobs {
		attests := slices.ContainsFunc(job.Steps, func(s struct{ Uses string }) bool { return strings.HasPrefix(s.Uses, "actions/attest") })
		wantEqual(t, attests, name != "test")
		wantEqual(t, job.Permissions["id-token"] == "write" && job.Permissions["attestations"] == "write", attests)
	}
}
