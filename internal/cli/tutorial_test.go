package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

// One shell runs each block of the tutorial, in a copy of the example. Two registries on loopback take the places of
// Docker Hub and the mirror, in the page and in the files alike. TestMain has put flux-transform on the PATH.
func TestTutorial(t *testing.T) {
	shell := testkit.Tool(t, "sh")
	testkit.Tool(t, "git")
	origin, mirror := servers.NewRegistry(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	digests := map[string]string{}
	for _, reference := range []string{"library/nginx:1.20", "library/redis:7.4"} {
		digests[reference] = origin.PushImage(reference, reference)
	}
	hosts := strings.NewReplacer("docker.io", origin.Host, "registry.example.com", mirror.Host)

	home := t.TempDir()
	files := testkit.ReadTree(t, "../../examples/fleet")
	for name, text := range files {
		files[name] = hosts.Replace(text)
	}
	writeTree(t, filepath.Join(home, "clone/examples/fleet"), files)
	writeTree(t, home, map[string]string{".gitconfig": "[user]\nname = Reader\nemail = reader@example.com\n"})

	page := hosts.Replace(testkit.ReadTree(t, "../../docs")["tutorial.md"])
	blocks := regexp.MustCompile("```sh\n((?s:.*?))"+shownOutput).FindAllStringSubmatch(page, -1)
	var script strings.Builder
	for _, block := range blocks {
		script.WriteString(block[1] + "echo \"the block has ended with $?\"\n")
	}
	command := exec.CommandContext(t.Context(), shell, "-c", script.String())
	command.Dir = filepath.Join(home, "clone")
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := command.CombinedOutput()
	results := regexp.MustCompile(`(?s)(.*?)the block has ended with (\d+)\n`).FindAllStringSubmatch(string(output), -1)
	if err != nil || len(blocks) < 8 || len(results) != len(blocks) {
		t.Fatalf("%d of %d blocks ran: %v\n%s", len(results), len(blocks), err, output)
	}
	for i, block := range blocks {
		code, _ := strconv.Atoi(results[i][2]) // The expression allows only digits.
		wantShown(t, block[1], results[i][1], code, block[2], block[3])
	}
	for reference, want := range digests {
		if got := mirror.Digest(reference); got != want {
			t.Errorf("the mirror has %s as %q, want %s", reference, got, want)
		}
	}
}
