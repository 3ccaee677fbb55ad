//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// fleet is a repository of so many apps, each with a Kustomization in cluster/.
func fleet(w *world, apps int) map[string]string {
	files := map[string]string{}
	for i := range apps {
		name := fmt.Sprint("app-", i)
		files["apps/"+name+"/bot.yaml"], files["apps/"+name+"/own.yaml"] = bot, w.configMap("own", "first")
		files["apps/"+name+"/kustomization.yaml"] = "resources: [bot.yaml, own.yaml, ../../common]\nnamePrefix: " + name + "-\n"
		files["cluster/"+name+".yaml"] = fmt.Sprintf("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s}, "+
			"spec: {sourceRef: {kind: GitRepository, name: source}, path: apps/%[1]s, postBuild: {%s}}}", name, fleetVariables)
	}
	files["common/kustomization.yaml"], files["common/a.yaml"] = "resources: [a.yaml]", w.configMap("a", "first")
	return files
}

const fleetVariables = `substitute: {chat_id: "123456789", password: none, version: "1.10", replicas: "2"}`

// republish pushes a commit that changes one ConfigMap, and waits for all apps.
func (r *repository) republish(apps int, file string, round int) {
	r.Helper()
	revision := r.push(map[string]string{file: r.configMap(strings.TrimSuffix(filepath.Base(file), ".yaml"), fmt.Sprint("round-", round))})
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
	r.republish(apps, "common/a.yaml", -1)
	s.settle(0)
	return r, s
}

// family returns the folders in /proc of the sidecar and of its workers.
func (s *sidecar) family() []string {
	own := fmt.Sprint("/proc/", s.Process.Pid)
	folders := []string{own}
	lists, err := filepath.Glob(own + "/task/*/children")
	check(s.world, err)
	for _, list := range lists {
		children, _ := os.ReadFile(list) // The thread may have ended.
		for child := range strings.FieldsSeq(string(children)) {
			folders = append(folders, "/proc/"+child)
		}
	}
	return folders
}

// mebibytes reads a figure of a file in /proc. It is zero for a process that has ended.
func mebibytes(file, name string) (kibibytes float64) {
	text, _ := os.ReadFile(file)
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024
}

// usage returns the CPU seconds of the sidecar and all workers that it has had, and the memory that they hold together.
func (s *sidecar) usage() (seconds, memory float64) {
	const ticksPerSecond = 100
	for _, folder := range s.family() {
		stat, err := os.ReadFile(folder + "/stat")
		if err != nil {
			return s.usage() // A worker has ended, and now counts for its parent.
		}
		_, rest, _ := strings.Cut(string(stat), ") ")
		for _, field := range strings.Fields(rest)[11:15] { // utime, stime, cutime, cstime
			ticks, err := strconv.ParseFloat(field, 64)
			check(s.world, err)
			seconds += ticks / ticksPerSecond
		}
		memory += mebibytes(folder+"/smaps_rollup", "Pss")
	}
	return seconds, memory
}

// usageAtRest does without the metrics, since serving those is work too.
func (s *sidecar) usageAtRest() (seconds, memory float64) {
	for before := -1.0; seconds != before; {
		time.Sleep(500 * time.Millisecond)
		before = seconds
		seconds, memory = s.usage()
	}
	return seconds, memory
}

// BenchmarkRepublish compares a new revision for 200 SourceTransforms with one recursive build of them all.
func BenchmarkRepublish(b *testing.B) {
	const apps = 200
	r, s := startFleet(b, apps)
	for len(s.family()) > 1 { // The workers of the first builds end within a minute.
		time.Sleep(time.Second)
	}
	for _, commit := range [][2]string{{"one-app", "apps/app-7/own.yaml"}, {"all-apps", "common/a.yaml"}} {
		b.Run(commit[0], func(b *testing.B) {
			var sidecar, cli, held float64
			renders := s.metric("flux_transform_renders_total")
			for round := 0; b.Loop(); round++ {
				before, _ := s.usageAtRest()
				r.republish(apps, commit[1], round)
				after, memory := s.usageAtRest()
				sidecar, held = sidecar+after-before, max(held, memory)

				build := exec.CommandContext(b.Context(), inScratch("flux-transform"), "build", "--recursive", "cluster", "--registry", "example.com", "--seal", "-o", b.TempDir())
				build.Dir = r.dir
				if output, err := build.CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, output)
				}
				cli += (build.ProcessState.UserTime() + build.ProcessState.SystemTime()).Seconds() // It has waited for its workers.
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric((s.metric("flux_transform_renders_total")-renders)/float64(b.N), "builds")
			b.ReportMetric(sidecar/float64(b.N), "sidecar-cpu-s")
			b.ReportMetric(cli/float64(b.N), "cli-cpu-s")
			b.ReportMetric(sidecar/cli, "times-the-cpu")
			b.ReportMetric(mebibytes(s.family()[0]+"/status", "VmHWM"), "peak-MiB")
			b.ReportMetric(held, "with-workers-MiB")
		})
	}
}

// BenchmarkMemory shows the live heap after each hundred revisions that pass through 10 SourceTransforms.
func BenchmarkMemory(b *testing.B) {
	const apps, revisions = 10, 100
	r, s := startFleet(b, apps)
	for round := 0; b.Loop(); {
		for range revisions {
			round++
			r.republish(apps, "common/a.yaml", round)
		}
		b.ReportMetric(s.metric("go_gc_heap_live_bytes")/(1<<20), fmt.Sprint("heap-MiB-after-", round))
		b.ReportMetric(mebibytes(s.family()[0]+"/status", "VmRSS"), fmt.Sprint("resident-MiB-after-", round))
	}
	b.ReportMetric(0, "ns/op")
}
