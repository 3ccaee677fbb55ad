package cli_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flux-transform/flux-transform/internal/cli"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/testkit"
)

func TestMain(m *testing.M) {
	job.ServeWorker()
	testscript.Main(m, map[string]func(){"flux-transform": func() { os.Exit(cli.Main("")) }})
}

// run runs the command in this process.
func run(stdin string, args ...string) (stdout, stderr string, code int) {
	var out, messages strings.Builder
	code = (&cli.App{Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &messages}).Run(context.Background(), args)
	return out.String(), messages.String(), code
}

func mustRun(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	stdout, stderr, code := run(stdin, args...)
	if code != 0 {
		t.Fatalf("%q: exit %d:\n%s", args, code, stderr)
	}
	return stdout
}

// In a script, "exits N ARGS..." runs flux-transform and checks its exit code.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireExplicitExec: true, UpdateScripts: os.Getenv("UPDATE_SCRIPTS") != "",
		Setup: func(env *testscript.Env) error { // Each script has a cache of its own, outside its files.
			home := t.TempDir()
			env.Vars = append(env.Vars, "HOME="+home, "LocalAppData="+home)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				got := "exit status 0"
				if err := ts.Exec("flux-transform", args[1:]...); err != nil {
					got = err.Error()
				}
				if got != "exit status "+args[0] {
					ts.Fatalf("got %s, want %s", strconv.Quote(got), args[0])
				}
			},
		},
	})
}

// A case is a folder with args, and want.yaml (the objects) or want.err (phrases of the message).
func TestCases(t *testing.T) {
	cases, err := filepath.Glob("../../testdata/cases/*/*")
	if err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, dir := range cases {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			files := testkit.ReadTree(t, dir)
			t.Chdir(dir)
			stdout, stderr, code := run("", strings.Fields(files["args"])...)
			if phrases, ok := files["want.err"]; ok {
				for phrase := range strings.Lines(phrases) {
					if code != 1 || stdout != "" || !strings.Contains(stderr, strings.TrimSpace(phrase)) {
						t.Errorf("exit %d, output %q, and no %q in:\n%s", code, stdout, phrase, stderr)
					}
				}
				return
			}
			got, want := testkit.Objects(t, stdout), testkit.Objects(t, files["want.yaml"])
			slices.Sort(got)
			slices.Sort(want)
			if code != 0 || !slices.Equal(got, want) {
				t.Errorf("exit %d, %s\ngot  %s\nwant %s", code, stderr, got, want)
			}
		})
	}
}
