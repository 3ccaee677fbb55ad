//go:build linux

package cli_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// cost is the seconds and the peak MiB of a run.
type cost struct{ wall, cpu, peak float64 }

var unmeasured = cost{wall: math.Inf(1), cpu: math.Inf(1)}

// keep takes the least times, which other work on the machine has disturbed least, and the greatest peak.
func (c *cost) keep(other cost) {
	*c = cost{min(c.wall, other.wall), min(c.cpu, other.cpu), max(c.peak, other.peak)}
}

// measure runs a program in dir, with the file in.yaml, if there is one, as its input.
func measure(b *testing.B, dir string, command ...string) cost {
	b.Helper()
	return measureExit(b, 0, dir, command...)
}

func measureExit(b *testing.B, code int, dir string, command ...string) cost {
	b.Helper()
	// A child of this process would count this one's memory as its own.
	process := exec.CommandContext(b.Context(), testkit.Tool(b, "time"), append([]string{"-f", "\n%M"}, command...)...)
	var messages strings.Builder
	process.Dir, process.Env, process.Stderr = dir, append(os.Environ(), "ENV=prod"), &messages
	if input, err := os.Open(filepath.Join(dir, "in.yaml")); err == nil {
		defer input.Close()
		process.Stdin = input
	}
	start := time.Now()
	err := process.Run()
	wall, report := time.Since(start), strings.TrimSpace(messages.String())
	kibibytes, unreadable := strconv.ParseFloat(report[strings.LastIndexByte(report, '\n')+1:], 64)
	if process.ProcessState.ExitCode() != code || unreadable != nil {
		b.Fatalf("%q: %v\n%.2000s", command, err, report)
	}
	return cost{wall.Seconds(), (process.ProcessState.UserTime() + process.ProcessState.SystemTime()).Seconds(), kibibytes / 1024}
}

func buildBinary(b *testing.B) string {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "flux-transform")
	measure(b, ".", "go", "build", "-o", binary, "../../cmd/flux-transform")
	return binary
}

// BenchmarkStream compares render with the programs that substitute in a stream, as far as they are installed.
func BenchmarkStream(b *testing.B) {
	const size = 10_000_000
	binary, generated := buildBinary(b), []string{fmt.Sprintf(application, 0)}
	b.Run("1kB", func(b *testing.B) { compare(b, binary, streamOf(generated, 1)) })
	b.Run("generated", func(b *testing.B) { compare(b, binary, streamOf(generated, size)) })
	b.Run("corpus", func(b *testing.B) { compare(b, binary, streamOf(corpusObjects(b), size)) })
	b.Run("corpus-without-CRDs", func(b *testing.B) {
		isCRD := func(object string) bool { return strings.Contains(object, "\nkind: CustomResourceDefinition") }
		compare(b, binary, streamOf(slices.DeleteFunc(corpusObjects(b), isCRD), size))
	})
}

func compare(b *testing.B, binary, stream string) {
	b.Helper()
	dir := testkit.WriteTree(b, "-- in.yaml --\n"+stream)
	type contestant struct {
		cost
		name    string
		command []string
	}
	all := slices.DeleteFunc([]*contestant{
		{unmeasured, "render", []string{binary, "render", "--var", "ENV=prod"}},
		{unmeasured, "registry", []string{binary, "render", "--var", "ENV=prod", "--registry", "registry.example.com"}},
		{unmeasured, "flux", []string{"flux", "envsubst"}},
		{unmeasured, "gnu", []string{"envsubst"}},
		{unmeasured, "yq", []string{"yq", `(.. | select(tag == "!!str")) |= envsubst`}},
	}, func(c *contestant) bool {
		// There is another program called yq.
		err := exec.CommandContext(b.Context(), c.command[0], c.command[1:]...).Run()
		if err != nil && c.command[0] != binary {
			b.Logf("%s is left out: %v", c.name, err)
			return true
		}
		return false
	})
	for b.Loop() {
		for _, c := range all {
			c.keep(measure(b, dir, c.command...))
		}
	}
	b.ReportMetric(0, "ns/op")
	ours, peers := all[:2], all[2:]
	for _, c := range all {
		b.ReportMetric(c.wall, c.name+"-s")
	}
	for _, c := range ours {
		b.ReportMetric(c.cpu, c.name+"-cpu-s")
		b.ReportMetric(c.peak, c.name+"-MiB")
		for _, peer := range peers {
			b.ReportMetric(c.wall/peer.wall, c.name+"/"+peer.name)
		}
	}
}

// BenchmarkScaling compares an input with one ten times as large.
func BenchmarkScaling(b *testing.B) {
	build := []string{"build", "--recursive", "cluster", "--root", "."}
	binary, render := buildBinary(b), []string{"render", "--var", "ENV=prod", "--registry", "registry.example.com"}
	for _, c := range []struct {
		name    string
		count   int
		archive func(count int) string
		args    []string
	}{
		{"documents", 10_000, func(n int) string { return "-- in.yaml --\n" + repeated("---\n"+withPlaceholder(application), n) }, render},
		{"placeholders", 10_000, func(n int) string {
			return "-- in.yaml --\napiVersion: v1\nkind: ConfigMap\ndata:\n" + repeated("  key-%d: ${ENV}\n", n)
		}, render},
		{"files", 1000, func(n int) string { return repeated("-- in/%[1]d.yaml --\n"+withPlaceholder(application), n) }, append(render, "in")},
		{"Kustomizations-grouped", 200, func(n int) string { return groupsOf(n, grouped) }, build},
		{"Kustomizations-dependsOn", 200, func(n int) string { return groupsOf(n, dependent) }, build},
		{"Kustomizations-substituteFrom", 200, func(n int) string { return groupsOf(n, withConfigMap) }, build},
		{"Kustomizations-chain", 200, chainOf, build},
		{"undefined", 500, nearMisses, []string{"render", "--vars-file", "vars.env", "in.yaml"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			command := append([]string{binary}, c.args...)
			smallDir, largeDir := testkit.WriteTree(b, c.archive(c.count)), testkit.WriteTree(b, c.archive(10*c.count))
			small, large := unmeasured, unmeasured
			code := 0
			if c.name == "undefined" {
				code = 1
			}
			for b.Loop() {
				small.keep(measureExit(b, code, smallDir, command...))
				large.keep(measureExit(b, code, largeDir, command...))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(large.wall, "large-s")
			b.ReportMetric(large.wall/small.wall, "times-the-time")
			b.ReportMetric(large.cpu/small.cpu, "times-the-cpu")
			b.ReportMetric(small.peak, "small-MiB")
			b.ReportMetric(large.peak, "large-MiB")
		})
	}
}

// BenchmarkMemory compares the peak for 100,000 documents, beyond that for one, with their size.
func BenchmarkMemory(b *testing.B) {
	binary := buildBinary(b)
	for _, c := range []struct{ name, document string }{{"one-image", smallApplication}, {"distinct-images", withPlaceholder(application)}} {
		input := repeated("---\n"+c.document, 100_000)
		tinyDir, largeDir := testkit.WriteTree(b, "-- in.yaml --\n"+repeated(c.document, 1)), testkit.WriteTree(b, "-- in.yaml --\n"+input)
		for _, flags := range []string{"", "-o out", "--registry registry.example.com", "--registry registry.example.com -o out"} {
			b.Run(c.name+"/"+strings.TrimSpace("render "+flags), func(b *testing.B) {
				command := append([]string{binary}, strings.Fields("render in.yaml --var ENV=prod --var REPLICAS=1 "+flags)...)
				tiny, large := unmeasured, unmeasured
				for b.Loop() {
					measure(b, largeDir, "rm", "-rf", "out") // An earlier output would be read, and count as input.
					tiny.keep(measure(b, tinyDir, command...))
					large.keep(measure(b, largeDir, command...))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(tiny.peak, "own-MiB")
				b.ReportMetric(large.peak, "peak-MiB")
				b.ReportMetric((large.peak-tiny.peak)*(1<<20)/float64(len(input)), "times-the-input")
			})
		}
	}
}

// BenchmarkRecursiveBuild compares one recursive build with one `flux build` for each of its Kustomizations.
func BenchmarkRecursiveBuild(b *testing.B) {
	binary := buildBinary(b)
	b.Run("generated", func(b *testing.B) { compareBuilds(b, binary, testkit.WriteTree(b, repositoryOf(20)), "cluster") })
	b.Run("corpus", func(b *testing.B) { compareBuilds(b, binary, copyOfGitops(b), gitopsEntry) }) // flux writes into the tree that it builds.
}

// BenchmarkDiff compares a diff after a change to one app with a build, in a repository that is packed as a clone is.
func BenchmarkDiff(b *testing.B) {
	binary, git := buildBinary(b), testkit.Tool(b, "git")
	run := func(b *testing.B, repository, entry, changed string) {
		b.Helper()
		for _, command := range []string{"init", "add --all", "-c user.name=a -c user.email=a@example.com commit --no-verify -m base", "gc"} {
			measure(b, repository, append([]string{git}, strings.Fields(command)...)...)
		}
		file := filepath.Join(repository, changed)
		text, err := os.ReadFile(file)
		if err == nil {
			err = os.WriteFile(file, []byte(strings.Replace(string(text), "\nspec:\n", "\nspec:\n  suspend: true\n", 1)), 0o600)
		}
		if err != nil {
			b.Fatal(err)
		}
		build, diff := unmeasured, unmeasured
		for b.Loop() {
			build.keep(measure(b, repository, binary, "build", "--recursive", entry))
			diff.keep(measureExit(b, 3, repository, binary, "diff", "--base", "HEAD", "--exit-code", "--recursive", entry))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(build.cpu, "build-cpu-s")
		b.ReportMetric(diff.cpu, "diff-cpu-s")
		b.ReportMetric(diff.cpu/build.cpu, "diff/build")
	}
	b.Run("generated", func(b *testing.B) { run(b, testkit.WriteTree(b, repositoryOf(20)), "cluster", "apps/0/app.yaml") })
	b.Run("corpus", func(b *testing.B) {
		run(b, copyOfGitops(b), gitopsEntry, "kubernetes/apps/default/atuin/app/helmrelease.yaml")
	})
}

func compareBuilds(b *testing.B, binary, repository, entry string) {
	b.Helper()
	flux, scratch := testkit.Tool(b, "flux"), b.TempDir()
	var fluxCalls [][]string
	for _, k := range fluxKustomizations(b, testkit.Objects(b, mustRun(b, "", "build", "--recursive", entry, "--root", repository))) {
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

	ours, theirs := unmeasured, unmeasured
	for b.Loop() {
		ours.keep(measure(b, repository, binary, "build", "--recursive", entry, "--root", ".", "-o", filepath.Join(b.TempDir(), "out")))
		var sum cost
		for _, call := range fluxCalls {
			sum.cpu += measure(b, repository, call...).cpu
		}
		theirs.keep(sum)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.cpu, "our-cpu-s")
	b.ReportMetric(theirs.cpu, "flux-cpu-s")
	b.ReportMetric(theirs.cpu/ours.cpu, "times-less-cpu")
	b.ReportMetric(ours.cpu/ours.wall, "cores-busy")
	b.ReportMetric(ours.peak, "peak-MiB")
}
