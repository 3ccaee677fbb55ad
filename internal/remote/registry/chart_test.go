package registry_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

const (
	webChart = "https://charts.test/stable/web:1.0.0_a"
	// webDigest must never change, since mirrors and bundles hold it.
	webDigest = "sha256:d6f1ac1878c721a989f6350003831b45ce83da1d4d4e0db4b3038dbdf1b21668"
)

func withArchive(archive string) registry.CopyOptions {
	return registry.CopyOptions{ReadChart: func(_ context.Context, repository, name, version string) ([]byte, error) {
		if strings.TrimLeft(repository, "htps") != "://charts.test/stable" || name != "web" || version != "1.0.0+a" {
			return nil, network.Errorf(network.NotFound, "no such chart")
		}
		return []byte(archive), nil
	}}
}

func TestAChartIsPublishedWithOneDigest(t *testing.T) {
	to := servers.NewRegistry(t, servers.Options{})
	pairs := []registry.Pair{
		{Source: webChart, Destination: to.Host + "/web"},
		{Source: strings.Replace(webChart, "https", "http", 1), Destination: to.Host + "/web"},
		{Source: "https://charts.test/stable/db:1.0.0", Destination: to.Host + "/db"},
	}
	wantKinds(t, newClient().Copy(t.Context(), pairs, withArchive("archive")), "", "", network.NotFound)
	if got := to.Digest("web:1.0.0_a"); got != webDigest || !slices.Contains(contents(to, "web", ":1.0.0_a"), "archive") {
		t.Errorf("the mirror has %s", got)
	}
	to.TakeRequests()
	wantKinds(t, newClient().Copy(t.Context(), pairs[:1], withArchive("archive")), "")
	wantKinds(t, newClient().Copy(t.Context(), pairs[:1], withArchive("published again")), network.TagTaken)
	wantNoWrite(t, to)
}

func TestABundleCarriesAndRepairsAChart(t *testing.T) {
	dir, to := t.TempDir(), servers.NewRegistry(t, servers.Options{})
	wantKinds(t, must(newClient().Save(t.Context(), []string{webChart}, dir, withArchive("archive"))), "")
	if err := os.RemoveAll(filepath.Join(dir, "blobs")); err != nil {
		t.Fatal(err)
	}
	if _, err := newClient().Save(t.Context(), nil, dir, withArchive("published again")); network.KindOf(err) != network.WrongDigest {
		t.Errorf("another archive gives %v", err)
	}
	must(newClient().Save(t.Context(), nil, dir, withArchive("archive")))
	wantKinds(t, must(newClient().Load(t.Context(), dir, func(string) (string, error) { return to.Host + "/web", nil }, registry.CopyOptions{})), "")
	if got := to.Digest("web:1.0.0_a"); got != webDigest {
		t.Errorf("the mirror has %s", got)
	}
}

// testdata/bundle-1 is as the last release without charts has saved it.
func TestABundleOfAnEarlierReleaseLoads(t *testing.T) {
	dir, to := t.TempDir(), servers.NewRegistry(t, servers.Options{})
	if err := os.CopyFS(dir, os.DirFS("testdata/bundle-1")); err != nil {
		t.Fatal(err)
	}
	load := func() ([]registry.Outcome, error) {
		return newClient().Load(t.Context(), dir, func(source string) (string, error) { return to.Host + source[strings.LastIndexByte(source, '/'):], nil }, registry.CopyOptions{})
	}
	wantKinds(t, must(load()), "")
	if got := contents(to, "app", ":1"); !slices.Contains(got, "app\n") || !slices.Contains(got, "sbom\n") {
		t.Errorf("the mirror has %q", got)
	}

	must(newClient().Save(t.Context(), []string{webChart}, dir, withArchive("archive")))
	wantKinds(t, must(load()), "", "")

	index := filepath.Join(dir, "index.json")
	if err := os.WriteFile(index, []byte(strings.Replace(string(must(os.ReadFile(index))), `version": "2"`, `version": "3"`, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := load(); err == nil || !strings.Contains(err.Error(), "a later release") {
		t.Errorf("a later format gives %v", err)
	}
}
