package git

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// killTree kills a process with all that it has started, such as ssh. A process group would be simpler,
// but ssh could not ask for a passphrase from there, and Ctrl-C would not reach it.
func killTree(ctx context.Context, process *os.Process) error {
	if runtime.GOOS == "windows" {
		_ = exec.CommandContext(ctx, "taskkill", "/T", "/F", "/PID", strconv.Itoa(process.Pid)).Run() // Kill says what matters.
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
