//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// fleet is a repository of so many apps, each with a Kustomization in cluster/.
func fleet(w *world, apps int) map[string]string {
	files := map[string]string{}
	for i := range apps {
		name := fmt.Sprint("app-", i)
		files["apps/"+name+"/bot.yaml"] = bot
		files["apps/"+name+"/kustomization.yaml"] = "resources: [bot.yaml, ../../common]\nnamePrefix: " + name + "-\n"
		files["cluster/"+name+".yaml"] = fmt.Sprintf("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s}, "+
			"spec: {sourceRef: {kind: GitRepository, name: source}, path: apps/%[1]s, postBuild: {%s}}}", name, fleetVariables)
	}
	files["common/kustomization.yaml"], files["common/a.yaml"] = "resources: [a.yaml]", w.configMap("a", "first")
	return files
}

const fleetVariables = `substitute: {chat_id: "123456789", password: none, version: "1.10", replicas: "2"}`

// republish pushes a commit that changes every app, and waits for all of them.
func (r *repository) republish(apps, round int) {
	r.Helper()
	revision := r.push(map[string]string{"common/a.yaml": r.configMap("a", fmt.Sprint("round-", round))})
	for i := range apps {
		r.expect(fmt.Sprint("SourceTransform/app-", i), ready, "True Succeeded: published revision "+revision+"@.*")
	}
}

func startFleet(b *testing.B, apps int) (*repository, *sidecar) {
	b.Helper()
	w := newWorld(b)
	s, r := w.startSidecar("--log-level=info"), w.repository(fleet(w, apps))
	for i := range apps {
		w.apply(sourceTransform(fmt.Sprint("app-", i), fmt.Sprintf("build: {path: apps/app-%d}, images: {registry: example.com}, %s", i, fleetVariables)))
	}
	r.republish(apps, -1)
	s.settle(0)
	return r, s
}

// mebibytes reads a figure of /proc/PID/status.
func (s *sidecar) mebibytes(name string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	check(s.world, err)
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(regexp.MustCompile(name + `:(.*)kB`).FindStringSubmatch(string(status))[1]), 64)
	check(s.world, err)
	return kibibytes / 1024
}

// BenchmarkRepublish compares a new revision for 200 SourceTransforms with one recursive build of the same work.
func BenchmarkRepublish(b *testing.B) {
	const apps = 200
	r, s := startFleet(b, apps)
	var sidecar, cli float64
	for round := 0; b.Loop(); round++ {
		before := s.metric("process_cpu_seconds_total")
		r.republish(apps, round)
		s.settle(0)
		sidecar += s.metric("process_cpu_seconds_total") - before

		build := exec.CommandContext(b.Context(), inScratch("flux-transform"), "build", "--recursive", "cluster", "--registry", "example.com", "--seal", "-o", b.TempDir())
		build.Dir = r.dir
		if output, err := build.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		cli += (build.ProcessState.UserTime() + build.ProcessState.SystemTime()).Seconds()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(sidecar/float64(b.N), "sidecar-cpu-s")
	b.ReportMetric(cli/float64(b.N), "cli-cpu-s")
	b.ReportMetric(sidecar/cli, "times-the-cpu")
	b.ReportMetric(s.mebibytes("VmHWM"), "peak-MiB")
}

// BenchmarkMemory shows the live heap after each hundred revisions that pass through 10 SourceTransforms.
func BenchmarkMemory(b *testing.B) {
	const apps, revisions = 10, 100
	r, s := startFleet(b, apps)
	for round := 0; b.Loop(); {
		for range revisions {
			round++
			r.republish(apps, round)
		}
		b.ReportMetric(s.metric("go_gc_heap_live_bytes")/(1<<20), fmt.Sprint("heap-MiB-after-", round))
		b.ReportMetric(s.mebibytes("VmRSS"), fmt.Sprint("resident-MiB-after-", round))
	}
	b.ReportMetric(0, "ns/op")
}
