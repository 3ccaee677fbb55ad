package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

func TestAnInterruptedDiffLeavesNoCopyOfTheBase(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs signals")
	}
	testkit.Tool(t, "git")
	temp := t.TempDir()
	// The filter runs while the base is written, and interrupts the script's own process, which has become the diff.
	command := exec.CommandContext(t.Context(), "sh", "-ec", `
		git init -q
		echo 'a.yaml filter=stop' >.gitattributes
		echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}' >a.yaml
		git add -A
		git -c user.name=t -c user.email=t@example.com commit -qm base
		git config filter.stop.smudge "kill -INT $$; cat"
		exec flux-transform diff --base HEAD .`)
	command.Dir, command.Env = t.TempDir(), append(os.Environ(), "TMPDIR="+temp, "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, _ := command.CombinedOutput()
	left, _ := filepath.Glob(filepath.Join(temp, "flux-transform-*"))
	if code := command.ProcessState.ExitCode(); code != 130 || left != nil {
		t.Errorf("exit %d, and left %q:\n%s", code, left, output)
	}
}
