// Package git runs the git program.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Runner runs Git in one place, with one environment.
type Runner struct {
	// Dir is the working directory. The default is that of this process.
	Dir     string
	Environ []string
}

// Setting is one entry of Git's configuration.
type Setting struct{ Key, Value string }

// WithEnv returns r with further NAME=VALUE entries in its environment.
func (r Runner) WithEnv(entries ...string) Runner {
	r.Environ = slices.Concat(r.Environ, entries)
	return r
}

// Without returns r without these variables of its environment.
func (r Runner) Without(names ...string) Runner {
	r.Environ = slices.DeleteFunc(slices.Clone(r.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
	return r
}

// WithConfig returns r with settings that follow all others. They travel in
// the environment, so that a credential is in no argument and no file.
func (r Runner) WithConfig(settings ...Setting) Runner {
	count := 0
	for _, entry := range r.Environ {
		if value, ok := strings.CutPrefix(entry, "GIT_CONFIG_COUNT="); ok {
			count, _ = strconv.Atoi(value) // Git reads an empty count as 0.
		}
	}
	for _, setting := range settings {
		r = r.WithEnv(fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting.Key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting.Value))
		count++
	}
	return r.WithEnv(fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))
}

// Pipe runs a command on input, and returns its output. An error holds Git's message, in English and on one line.
// Once ctx ends, it kills Git with its children, and returns the error of ctx.
func (r Runner) Pipe(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "git", args...)
	var messages strings.Builder
	command.Dir, command.Stdin, command.Stderr = r.Dir, bytes.NewReader(input), &messages
	command.Env = r.WithEnv("LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never").Environ
	command.Cancel = func() error { return killTree(context.WithoutCancel(ctx), command.Process) }
	output, err := outputOf(ctx, command)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("git %s: %w: %s", args[0], err, strings.Join(strings.Fields(messages.String()), " "))
	}
	return output, nil
}

// outputOf is Output, but does not wait for a child that outlives the command and keeps its standard error open.
// It reads standard output itself, so that the delay cannot cut that short.
func outputOf(ctx context.Context, command *exec.Cmd) ([]byte, error) {
	command.WaitDelay = time.Second
	pipe, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { time.AfterFunc(command.WaitDelay, func() { _ = pipe.Close() }) })()
	output, readErr := io.ReadAll(pipe)
	if err := command.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, err
	}
	return output, readErr
}

// Run returns a command's output, without the final line feed.
func (r Runner) Run(ctx context.Context, args ...string) (string, error) {
	output, err := r.Pipe(ctx, nil, args...)
	return strings.TrimSuffix(string(output), "\n"), err
}

// Ask is Run for a command that says no with the exit code 1.
func (r Runner) Ask(ctx context.Context, args ...string) (output string, yes bool, err error) {
	output, err = r.Run(ctx, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", false, nil
	}
	return output, err == nil, err
}

// List returns the records of a command that ends each with a NUL.
func (r Runner) List(ctx context.Context, args ...string) ([]string, error) {
	output, err := r.Pipe(ctx, nil, args...)
	return strings.FieldsFunc(string(output), func(c rune) bool { return c == 0 }), err
}

// killTree kills a process with all that it has started, such as ssh. A process group would be simpler,
// but ssh could not ask for a passphrase from there, and Ctrl-C would not reach it.
func killTree(ctx context.Context, process *os.Process) error {
	if runtime.GOOS == "windows" {
		_ = exec.CommandContext(ctx, "taskkill", "/T", "/F", "/PID", strconv.Itoa(process.Pid)).Run() // Only the error of Kill matters.
		return process.Kill()
	}
	children := childrenOf(ctx, process.Pid) // Once it is dead, they have another parent.
	err := process.Kill()
	for _, text := range children {
		if pid, err := strconv.Atoi(text); err == nil {
			child, _ := os.FindProcess(pid) // It cannot fail on Unix.
			_ = killTree(ctx, child)        // It may have ended by itself.
		}
	}
	return err
}

// childrenOf returns the IDs of the children of a process, as far as the system tells them.
func childrenOf(ctx context.Context, pid int) (children []string) {
	parent := strconv.Itoa(pid)
	if runtime.GOOS != "linux" {
		list, _ := exec.CommandContext(ctx, "pgrep", "-P", parent).Output()
		return strings.Fields(string(list))
	}
	files, _ := filepath.Glob("/proc/[0-9]*/status") // A container may have no pgrep.
	for _, file := range files {
		if status, _ := os.ReadFile(file); strings.Contains(string(status), "\nPPid:\t"+parent+"\n") {
			children = append(children, filepath.Base(filepath.Dir(file)))
		}
	}
	return children
}

// IsTop reports whether a folder is the top of a work tree. That of a Snapshot is not, since it has no repository.
func IsTop(folder string) bool {
	info, err := os.Stat(filepath.Join(folder, ".git"))
	if err == nil && info.IsDir() {
		_, err = os.Stat(filepath.Join(folder, ".git", "objects"))
	}
	return err == nil
}

// WorkTree returns a runner for the work tree whose top is an absolute path. It drops
// the variables that Git gives to a hook, since they may describe another repository.
func WorkTree(top string, environ []string) Runner {
	r := Runner{Dir: top, Environ: environ}.Without("GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_LITERAL_PATHSPECS")
	// Git would not find the repository by itself in a container, whose user does not own it.
	r = r.WithEnv("GIT_DIR="+filepath.Join(top, ".git"), "GIT_WORK_TREE="+top)
	return r.WithConfig(Setting{"core.fsmonitor", "false"}) // It would start a program.
}

// Ignored returns the files and folders that Git ignores and does not track, from the top
// of the work tree. A folder that holds only such files is listed too, and ends with a slash.
func (r Runner) Ignored(ctx context.Context) ([]string, error) {
	return r.List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
}

// Ignores reports whether a pattern matches a path, or a folder above it, and Git tracks nothing there.
func (r Runner) Ignores(ctx context.Context, path string) (bool, error) {
	_, yes, err := r.Ask(ctx, "check-ignore", "--quiet", "--", path)
	return yes, err
}
