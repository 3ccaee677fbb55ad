package action_test

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// with is the inputs of a step.
type with map[string]string

func (w with) and(more with) with {
	merged := maps.Clone(w)
	maps.Copy(merged, more)
	return merged
}

var (
	toCurrent  = with{"path": "apps", "output": "out"}
	toRendered = toCurrent.and(with{"branch": "rendered"})
)

// workspace is a job's folder, with the variables that differ from those of a push to main.
type workspace struct {
	folder
	environ []string
}

// step is what the runner has after a step.
type step struct {
	code         int
	log, summary string
	outputs      map[string]string
}

// exec runs a program as a runner runs a step.
func (w *workspace) exec(environ []string, name string, args ...string) step {
	w.t.Helper()
	temp := w.t.TempDir()
	var s step
	s.log, s.code = w.try(slices.Concat([]string{
		"GITHUB_ACTIONS=true", "GITHUB_EVENT_NAME=push", "GITHUB_REF=refs/heads/main", "GITHUB_REPOSITORY=acme/fleet",
		"GITHUB_API_URL=http://127.0.0.1:1", "GITHUB_WORKSPACE=" + w.dir, "RUNNER_TEMP=" + w.t.TempDir(),
		"GITHUB_OUTPUT=" + filepath.Join(temp, "output"), "GITHUB_STEP_SUMMARY=" + filepath.Join(temp, "summary"),
	}, w.environ, environ), name, args...)
	written := testkit.ReadTree(w.t, temp)
	s.summary, s.outputs = written["summary"], parseOutputs(written["output"])
	return s
}

func (w *workspace) start(inputs with) step {
	w.t.Helper()
	var environ []string
	for name, value := range inputs {
		environ = append(environ, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	return w.exec(environ, program)
}

// run runs the Action, which must succeed.
func (w *workspace) run(inputs with) step {
	w.t.Helper()
	s := w.start(inputs)
	if s.code != 0 {
		w.t.Fatalf("exit %d:\n%s", s.code, s.log)
	}
	return s
}

// fail runs the Action, which must fail with annotations that have the phrases.
func (w *workspace) fail(inputs with, phrases ...string) step {
	w.t.Helper()
	s := w.start(inputs)
	if s.code != 1 {
		w.t.Fatalf("exit %d:\n%s", s.code, s.log)
	}
	wantPhrases(w.t, strings.Join(s.commands(), "\n"), phrases...)
	return s
}

// inPullRequest makes the job one for a pull request from a branch of a repository.
func (w *workspace) inPullRequest(event, repository, branch string) *workspace {
	temp := folder{w.t, w.t.TempDir()}
	temp.write(files{"event.json": `{"pull_request": {"head": {"repo": {"full_name": "` + repository + `"}}}}`})
	w.environ = append(w.environ, "GITHUB_EVENT_NAME="+event, "GITHUB_REF=refs/pull/1/merge", "GITHUB_HEAD_REF="+branch,
		"GITHUB_EVENT_PATH="+filepath.Join(temp.dir, "event.json"))
	return w
}

func parseOutputs(text string) map[string]string {
	outputs := map[string]string{}
	for lines := strings.Split(text, "\n"); len(lines) > 1; lines = lines[1:] {
		if name, delimiter, isBlock := strings.Cut(lines[0], "<<"); isBlock {
			end := slices.Index(lines, delimiter)
			outputs[name], lines = strings.Join(lines[1:end], "\n"), lines[end:]
		} else {
			name, value, _ := strings.Cut(lines[0], "=")
			outputs[name] = value
		}
	}
	return outputs
}

// commands returns the lines of the log that the runner would act on.
func (s step) commands() []string {
	var commands []string
	resume := ""
	for _, line := range regexp.MustCompile(`\r\n|\r|\n`).Split(s.log, -1) {
		line = strings.TrimSpace(line)
		switch token, stops := strings.CutPrefix(line, "::stop-commands::"); {
		case resume != "":
			if line == resume {
				resume = ""
			}
		case stops:
			resume = "::" + token + "::"
		case strings.HasPrefix(line, "::"), strings.Contains(line, "##["):
			commands = append(commands, line)
		}
	}
	return commands
}
