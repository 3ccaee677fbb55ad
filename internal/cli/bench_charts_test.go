//go:build linux

package cli_test

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// BenchmarkCharts compares runs over a cluster of releases with one `helm template` for each release.
func BenchmarkCharts(b *testing.B) {
	const releasesOfEach = 8
	archive, helm := "", testkit.Tool(b, "helm")
	var helmCalls [][]string
	for _, c := range realCharts(b) {
		archive += "-- " + c.name + ".yaml --\n" + c.values
		for i := range releasesOfEach {
			name := fmt.Sprint(c.name, "-", i)
			call := []string{helm, "template", name, c.dir, "--values", c.name + ".yaml"}
			if needsNetwork(b, c) {
				call = append(call, "--skip-schema-validation")
			}
			archive, helmCalls = archive+c.release(name), append(helmCalls, call)
		}
	}
	binary, dir := buildBinary(b), testkit.WriteTree(b, archive)
	ours := func(cache string, command ...string) cost {
		return measure(b, dir, slices.Concat([]string{binary}, command, []string{
			"--recursive", "cluster", "--root", ".", "--charts", "--strict-coverage", "--source", "charts=" + testkit.Folder(b, "FLUX_TRANSFORM_CHARTS"), "--cache-dir", cache,
		})...)
	}
	listing, first, again, theirs := unmeasured, unmeasured, unmeasured, unmeasured
	for b.Loop() {
		listing.keep(ours(b.TempDir(), "images"))
		cache := b.TempDir()
		first.keep(ours(cache, "build", "--registry", "registry.example.com"))
		again.keep(ours(cache, "build", "--registry", "registry.example.com"))
		var sum cost
		for _, call := range helmCalls {
			sum.cpu += measure(b, dir, call...).cpu
		}
		theirs.keep(sum)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(theirs.cpu, "helm-cpu-s")
	for name, c := range map[string]cost{"images": listing, "build": first, "build-again": again} {
		b.ReportMetric(c.cpu, name+"-cpu-s")
		b.ReportMetric(c.cpu/theirs.cpu, name+"/helm")
	}
}

var remoteReference = regexp.MustCompile(`"\$ref":\s*"https?:`)

// needsNetwork reports whether Helm would download a schema.
func needsNetwork(b *testing.B, c realChart) bool {
	b.Helper()
	for name, text := range testkit.ReadTree(b, c.dir) {
		if path.Base(name) == "values.schema.json" && remoteReference.MatchString(text) {
			return true
		}
	}
	return false
}
