package cli_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/testkit"
)

func readDocs(t *testing.T) string {
	t.Helper()
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	text.Write(readme)
	for _, page := range testkit.ReadTree(t, "../../docs") {
		text.WriteString(page)
	}
	return text.String()
}

// shownOutput matches what follows a command: the end of its block, what it prints, and a sentence on its exit code.
const shownOutput = "```\n(?:\n```text\n((?s:.*?))```\n(\nIt exits 1)?)?"

// pattern turns text from the docs into an expression. A line of … stands for any lines, and … in a line for any text.
func pattern(shown string) string {
	lines := regexp.MustCompile(`(?m)^…\n`).ReplaceAllLiteralString(regexp.QuoteMeta(shown), `(?:.*\n)*`)
	return strings.ReplaceAll(lines, "…", ".*")
}

// wantShown compares a command's result with the groups of shownOutput.
func wantShown(t *testing.T, command, printed string, code int, shown, failure string) {
	t.Helper()
	wantCode := 0
	if failure != "" {
		wantCode = 1
	}
	if code != wantCode || !regexp.MustCompile(`\A`+pattern(shown)+`\z`).MatchString(printed) {
		t.Errorf("%s\nexits with %d and prints:\n%s", command, code, printed)
	}
}

func TestCommandsInTheDocsPrintWhatTheyShow(t *testing.T) {
	commands := regexp.MustCompile("(?m)^(?:go run \\./cmd/)?flux-transform (.*examples/.*)\n(?:"+shownOutput+")?").FindAllStringSubmatch(readDocs(t), -1)
	if len(commands) < 9 {
		t.Fatalf("found only %d commands", len(commands))
	}
	t.Chdir("../..")
	for _, command := range commands {
		stdout, stderr, code := run("", strings.Fields(command[1])...)
		wantShown(t, command[1], stdout+stderr, code, command[2], command[3])
	}
}

func TestInputsInTheDocsArePartsOfTheExamples(t *testing.T) {
	files := testkit.ReadTree(t, "../../examples")
	excerpts := regexp.MustCompile("(?s)```yaml\n# examples/(\\S+)\n(.*?)```").FindAllStringSubmatch(readDocs(t), -1)
	if len(excerpts) < 10 {
		t.Fatalf("found only %d excerpts", len(excerpts))
	}
	for _, excerpt := range excerpts {
		if !regexp.MustCompile("(?m)^" + pattern(excerpt[2])).MatchString(files[excerpt[1]]) {
			t.Errorf("examples/%s lacks:\n%s", excerpt[1], excerpt[2])
		}
	}
}

// anchors returns the names that GitHub gives the headings of a page.
func anchors(page string) []string {
	var names []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		name := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	top, _ := filepath.Glob("../../*.md")
	linked := map[string]bool{}
	for _, page := range append(pages, top...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range regexp.MustCompile(`\]\(([^:)#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(string(text), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			content, _ := os.ReadFile(target) // A folder has no headings.
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors(string(content)), link[2]) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
			linked[target] = linked[target] || slices.Contains(top, page)
		}
	}
	for _, page := range pages {
		if !linked[page] {
			t.Errorf("neither README.md nor CONTRIBUTING.md leads to %s", page)
		}
	}
}

func TestEveryOptionIsInTheDocs(t *testing.T) {
	flags := testkit.ReadTree(t, "../../docs")["flags.md"]
	for _, option := range config.Options() {
		if !regexp.MustCompile("(?m)^\\| `(-\\w, )?--" + option.Name + "[` ]").MatchString(flags) {
			t.Errorf("--%s is not in docs/flags.md; run make generate", option.Name)
		}
	}
}

func TestExampleConfig(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	mustRun(t, "", "--config", filepath.Join(dir, config.FileName))
	files := testkit.ReadTree(t, filepath.Join(dir, "rendered"))
	for name, want := range map[string]string{
		"app/bot.yaml":              `version: "1.10"`,
		"repository/manifests.yaml": "path: ./flux-system/support-bot",
		"repository/flux-system/support-bot/manifests.yaml": `chat_id: "@support"`,
	} {
		if !strings.Contains(files[name], want) {
			t.Errorf("no %s in %s:\n%s", want, name, files[name])
		}
	}
}
