//go:build linux

package cli_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flux-transform/flux-transform/internal/cli"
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

// bombs are small inputs that multiply inside kustomize, where no limit on a document sees them.
func bombs() map[string]string {
	const thing = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: t}\nspec: {k: xxxxxxxxxxxxxxxx}\n"
	aliases := thing + "a: &a x\n" + multiplied(9)
	withThing := func(fields string) string {
		return "-- t.yaml --\n" + thing + "-- kustomization.yaml --\nresources: [t.yaml]\n" + fields + "\n"
	}
	doubled := "-- kustomization.yaml --\nresources: [l30]\n-- l0/kustomization.yaml --\nresources: []\n"
	var levels strings.Builder
	for i := range 30 {
		fmt.Fprintf(&levels, "-- l%d/kustomization.yaml --\nresources: [../l%[2]d, ../l%[2]d]\n", i+1, i)
	}
	return map[string]string{
		"aliases in a transformer": withThing("transformers: [" + strconv.Quote("apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\npatch: "+strconv.Quote(aliases)) + "]"),
		"escaped aliases":          withThing("patches: [{patch: " + strings.ReplaceAll(strconv.Quote(aliases), "&", `\u0026`) + "}]"),
		"aliases in a generator":   "-- t.yaml --\n" + aliases + "-- kustomization.yaml --\nresources: [t.yaml]\nconfigMapGenerator: [{name: g, files: [t.yaml]}]\n",
		"copies in a JSON patch":   withThing("patches:\n- target: {kind: Thing}\n  patch: |\n" + repeated("    - {op: copy, from: /spec, path: /spec/c%d}\n", 26)),
		"bases that double":        doubled + levels.String(),
	}
}

func TestABuildThatMultipliesEndsAtALimit(t *testing.T) {
	for name, archive := range bombs() {
		dir := testkit.WriteTree(t, archive)
		stdout, stderr, code := run("", "build", dir, "--limit", "buildMemory=128Mi", "--limit", "buildSeconds=3")
		if code != 1 || stdout != "" || !strings.Contains(stderr, "[limit]") || !strings.Contains(stderr, dir) {
			t.Errorf("%s: exit %d: %.500s", name, code, stderr)
		}
	}
}

func TestARunCanBeCancelled(t *testing.T) {
	dir := testkit.WriteTree(t, bombs()["bases that double"])
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	var stderr strings.Builder
	code := (&cli.App{Stdout: io.Discard, Stderr: &stderr}).Run(ctx, []string{"build", dir, "-o", filepath.Join(dir, "out")})
	if _, err := os.Stat(filepath.Join(dir, "out")); code == 0 || err == nil || strings.Contains(stderr.String(), "[limit]") {
		t.Errorf("exit %d: %s", code, &stderr)
	}
}
