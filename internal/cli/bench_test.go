//go:build linux

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// cost runs a program, and returns its CPU seconds and its peak memory in MiB.
func cost(b *testing.B, dir string, command ...string) (seconds, mebibytes float64) {
	b.Helper()
	process := exec.CommandContext(b.Context(), command[0], command[1:]...)
	process.Dir = dir
	if output, err := process.CombinedOutput(); err != nil {
		b.Fatalf("%q: %v\n%s", command, err, output)
	}
	state := process.ProcessState
	return (state.UserTime() + state.SystemTime()).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

// BenchmarkRecursiveBuild compares one recursive build with one `flux build` for each of its Kustomizations.
func BenchmarkRecursiveBuild(b *testing.B) {
	flux, scratch := testkit.Tool(b, "flux"), b.TempDir()
	binary, repository := filepath.Join(scratch, "flux-transform"), filepath.Join(scratch, "repository")
	cost(b, ".", "go", "build", "-o", binary, "../../cmd/flux-transform")
	// flux writes into the tree that it builds.
	if err := os.CopyFS(repository, os.DirFS(testkit.Corpus(b, "k8s-gitops"))); err != nil {
		b.Fatal(err)
	}
	var fluxCalls [][]string
	for _, k := range fluxKustomizations(b, testkit.Objects(b, mustRun(b, "", "build", "--recursive", gitopsEntry, "--root", repository))) {
		file := filepath.Join(scratch, k.GetNamespace()+"_"+k.GetName()+".json")
		encoded, err := k.MarshalJSON()
		if err == nil {
			err = os.WriteFile(file, encoded, 0o600)
		}
		if err != nil {
			b.Fatal(err)
		}
		fluxCalls = append(fluxCalls, []string{
			flux, "build", "kustomization", k.GetName(), "--namespace", k.GetNamespace(), "--path", pathOf(k), "--kustomization-file", file, "--dry-run",
		})
	}

	var ours, theirs, peak float64
	for b.Loop() {
		seconds, memory := cost(b, repository, binary, "build", "--recursive", gitopsEntry, "--root", ".", "-o", filepath.Join(b.TempDir(), "out"))
		ours, peak = ours+seconds, max(peak, memory)
		for _, call := range fluxCalls {
			seconds, _ := cost(b, repository, call...)
			theirs += seconds
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours/float64(b.N), "our-cpu-s")
	b.ReportMetric(theirs/float64(b.N), "flux-cpu-s")
	b.ReportMetric(theirs/ours, "times-less-cpu")
	b.ReportMetric(peak, "peak-MiB")
}
