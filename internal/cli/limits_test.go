//go:build linux

package cli_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// multiplied returns entries from b on, each ten times the one before.
func multiplied(levels int) string {
	var text strings.Builder
	for i := range levels {
		before, name := string(rune('a'+i)), string(rune('b'+i))
		text.WriteString(name + ": &" + name + " [" + strings.Repeat("*"+before+",", 10) + "]\n")
	}
	return text.String()
}

func TestBombsAreRefusedInOneGibibyte(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	for name, c := range map[string]struct{ text, limit string }{
		"aliases":               {"a: &a x\n" + multiplied(10), "nodes"},
		"aliases of a long one": {"a: &a " + strings.Repeat("x", 100_000) + "\n" + multiplied(5), "documentBytes"},
		"entries":               {"a: &a\n" + strings.Repeat(" k: x\n", 1_000_000), "nodes"},
		"items":                 {"a: !x [" + strings.Repeat("[[[[]]]],", 600_000) + "]\n", "nodes"},
		"nesting":               {"a: " + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + "\n", "depth"},
		"nested placeholders":   {"a: " + strings.Repeat("${V:=", 10_000) + strings.Repeat("}", 10_000) + "\n", "placeholderDepth"},
		"replace":               {"a: " + strings.Repeat("${V//a/", 20) + "${V" + strings.Repeat("}", 21) + "\n", "outputBytes"},
	} {
		dir := testkit.WriteTree(t, "-- a.yaml --\n"+head+c.text)
		for _, command := range []string{"render", "build"} {
			process := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -d 1048576 && exec flux-transform "+command+" . --var V=aaaaaaaaaa")
			process.Dir = dir
			if output, _ := process.CombinedOutput(); process.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), "the limit "+c.limit+" ") {
				t.Errorf("%s, %s: %v: %.500s", name, command, process.ProcessState, output)
			}
		}
	}
}

func TestAliasesOfABuildCountTogether(t *testing.T) {
	const head = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a%d}\n"
	for _, c := range []struct{ archive, limit string }{
		{"-- a.yaml --\n" + repeated(head+"a: &a []\n"+multiplied(3), 5), "nodes"},
		{repeated("-- %[1]d.yaml --\n"+strings.Replace(head, "%d", "%[1]d", 1)+"a: &a []\n"+multiplied(3), 5), "nodes"},
		{"-- a.yaml --\n" + repeated(head+"a: &a "+strings.Repeat("x", 300)+"\n"+multiplied(2), 5), "documentBytes"},
	} {
		dir := testkit.WriteTree(t, c.archive)
		limits := []string{dir, "--limit", "nodes=3000", "--limit", "documentBytes=100000"}
		mustRun(t, "", append([]string{"render"}, limits...)...) // It holds one document at a time.
		mustRun(t, "", "build", dir)
		if _, stderr, code := run("", append([]string{"build"}, limits...)...); code != 1 || !strings.Contains(stderr, "too much together: the limit "+c.limit) {
			t.Errorf("exit %d: %s", code, stderr)
		}
	}
}

func TestDocumentsCannotExplodeTogether(t *testing.T) {
	// Each of these is refused at 64 MiB, and there is no need to try them all.
	document := "---\na: " + strings.Repeat("${V//a/", 20) + "${V" + strings.Repeat("}", 21) + "\n"
	if _, stderr, code := run(strings.Repeat(document, 1000), "render", "--var", "V=aaaaaaaaaa"); code != 1 ||
		!strings.Contains(stderr, "<stdin>:3:1: the documents grow too large together") {
		t.Errorf("exit %d: %.500s", code, stderr)
	}
}

func TestMillionsOfDocumentsFitInOneGibibyte(t *testing.T) {
	input := strings.Repeat("---\n", 3_000_000)
	process := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -d 1048576 && exec flux-transform render --var V=a")
	process.Stdin = strings.NewReader(input)
	if output, err := process.CombinedOutput(); err != nil || string(output) != input {
		t.Errorf("%v: %.500s", err, output)
	}
}
