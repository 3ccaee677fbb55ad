package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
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

func TestCommandsInTheDocsRun(t *testing.T) {
	commands := regexp.MustCompile(`(?m)^(?:go run \./cmd/)?flux-transform (.*examples/.*)$`).FindAllStringSubmatch(readDocs(t), -1)
	if len(commands) < 5 {
		t.Fatalf("found only %d commands", len(commands))
	}
	t.Chdir("../..")
	for _, command := range commands {
		output := mustRun(t, "", strings.Fields(command[1])...)
		if !strings.Contains(output, `chat_id: "123456789"`) && !strings.Contains(output, "registry.example.com/example/bot:1.10") {
			t.Errorf("%s gives:\n%s", command[0], output)
		}
	}
}

func TestEveryOptionIsInTheDocs(t *testing.T) {
	docs := readDocs(t)
	for _, option := range config.Options() {
		if option.Name != "output" && !strings.Contains(docs, "`--"+option.Name) && !strings.Contains(docs, " --"+option.Name) {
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
