package chart_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

const (
	mirror   = "mirror.example.com"
	metadata = "-- Chart.yaml --\n{apiVersion: v2, name: web, version: 1.0.0, appVersion: '3.1'}\n"
	header   = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: web\n  namespace: apps\nspec:\n  interval: 1h\n"
)

var pool = worker.NewPool(2)

func TestMain(m *testing.M) {
	job.ServeWorker()
	defer pool.Close()
	m.Run()
}

func source(t *testing.T, archive string) fs.FS {
	t.Helper()
	return os.DirFS(testkit.WriteTree(t, archive))
}

func load(t *testing.T, archive string) *chart.Chart {
	t.Helper()
	c, err := chart.Load(t.Context(), source(t, archive), ".", chart.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func parse(t testing.TB, text string) *yamledit.Document {
	t.Helper()
	document, err := yamledit.Parse(yamledit.Source{Text: text, Line: 1}, yamledit.DefaultLimits())
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return document
}

// release returns a release whose spec has these fields, from line 8 on.
func release(spec string) string {
	return header + "  " + strings.ReplaceAll(spec, "\n", "\n  ") + "\n"
}

func request(t testing.TB, c *chart.Chart, text string) chart.Request {
	t.Helper()
	return chart.Request{
		Chart: c, Release: parse(t, text).Root, Options: relocate.Options{Images: images.Options{Registry: mirror}},
		Lookup: lookup(nil),
		Locate: func(n *yamledit.Node) transform.Place { return fault.At("release.yaml", n.Position()) },
	}
}

func mustRender(t testing.TB, r chart.Request) (*chart.Result, fault.List) {
	t.Helper()
	result, faults := chart.Render(t.Context(), pool, r)
	if result == nil {
		t.Fatalf("not rendered: %v", faults)
	}
	return result, faults
}

// rewrite returns the text of a release with a change, as a build writes it.
func rewrite(change chart.Change, text string) (string, error) {
	if change.IsEmpty() {
		return text, nil
	}
	release := yamledit.FirstRoot(text)
	if err := change.ApplyTo(release); err != nil {
		return "", err
	}
	sorted, err := yamledit.FromJSON(release.JSON())
	return yamledit.Formatter{}.Format(sorted), err
}

// describe has a line for each part of a change.
func describe(c chart.Change) (text string) {
	for _, s := range c.Values {
		if s.SwitchesOn {
			s.Text = "true"
		} else if s.Form != helm.Whole {
			s.Text = fmt.Sprint("+ ", s.Value())
		}
		text += fmt.Sprintf("value %s: %s\n", strings.Join(s.Path, "."), strings.ReplaceAll(s.Text, "\n", `\n`))
	}
	for _, image := range c.PostRenderer.Images {
		text += fmt.Sprintf("image %s: %s\n", image.Name, image.NewName)
	}
	for _, patch := range c.PostRenderer.Patches {
		text += fmt.Sprintf("patch %s/%s\n", patch.Target.Kind, patch.Target.Name)
	}
	return text
}

func messages(faults fault.List) (text string) {
	for _, d := range faults {
		text += fmt.Sprintf("%s: %s: %s [%s]\n", d.Position(), d.Severity, d.Message, d.Rule)
	}
	return text
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func fileIn(archive *txtar.Archive, name string) string {
	for _, file := range archive.Files {
		if file.Name == name {
			return string(file.Data)
		}
	}
	return ""
}
