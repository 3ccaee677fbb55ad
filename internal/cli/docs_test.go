package cli_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/input/config"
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

// Each command on the examples is followed by what it prints, where a line of … stands for any lines.
func TestCommandsInTheDocsPrintWhatTheyShow(t *testing.T) {
	commands := regexp.MustCompile("(?m)^(?:go run \\./cmd/)?flux-transform (.*examples/.*)\n(?:```\n\n```text\n((?s:.*?))```)?").FindAllStringSubmatch(readDocs(t), -1)
	if len(commands) < 7 {
		t.Fatalf("found only %d commands", len(commands))
	}
	t.Chdir("../..")
	for _, command := range commands {
		stdout, stderr, code := run("", strings.Fields(command[1])...)
		shown := strings.ReplaceAll(regexp.QuoteMeta(command[2]), "…\n", `(?:.*\n)*`)
		if code != 0 || !regexp.MustCompile(`\A`+shown+`\z`).MatchString(stdout+stderr) {
			t.Errorf("%s\nexits with %d and prints:\n%s%s", command[0], code, stdout, stderr)
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	top, _ := filepath.Glob("../../*.md")
	for _, page := range append(pages, top...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range regexp.MustCompile(`\]\(([^:)#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(string(text), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			content, _ := os.ReadFile(target) // A folder has no headings.
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(link[2], "-", "[ -]") + "$")
			if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.Match(content) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestEveryOptionIsInTheDocs(t *testing.T) {
	docs := readDocs(t)
	for _, option := range config.Options() {
		if !regexp.MustCompile("[` ]--" + option.Name + "[` =\n]").MatchString(docs) {
			t.Errorf("--%s is not in the docs", option.Name)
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
