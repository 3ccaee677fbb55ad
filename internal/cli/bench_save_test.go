//go:build linux

package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

// BenchmarkSave reports how much more CPU copy --save takes for ten times the images.
func BenchmarkSave(b *testing.B) {
	const few, many = 100, 1000
	binary, origin := buildBinary(b), servers.NewRegistry(b, servers.Options{})
	var pods []string
	for i := range many {
		image := fmt.Sprintf("app%d:1", i)
		origin.PushArtifact(image, servers.Layer{MediaType: "text/plain", Content: []byte(image)})
		pods = append(pods, fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: app%d}\nspec: {containers: [{name: app, image: '%s/%s'}]}\n", i, origin.Host, image))
	}
	save := func(images int) cost {
		dir := testkit.WriteTree(b, "-- in.yaml --\n"+strings.Join(pods[:images], "---\n"))
		return measure(b, dir, binary, "copy", "in.yaml", "--save", "layout")
	}
	small, large := unmeasured, unmeasured
	for b.Loop() {
		small.keep(save(few))
		large.keep(save(many))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(large.cpu, "cpu-s")
	b.ReportMetric(large.cpu/small.cpu, "x-cpu")
}
