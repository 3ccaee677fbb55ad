package chart_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// pack returns the files of a txtar archive as a chart's archive.
func pack(t *testing.T, files string) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	entries := tar.NewWriter(zipped)
	for _, file := range txtar.Parse([]byte(files)).Files {
		err := entries.WriteHeader(&tar.Header{Name: "chart/" + file.Name, Size: int64(len(file.Data)), Mode: 0o644})
		if _, writeErr := entries.Write(file.Data); errors.Join(err, writeErr) != nil {
			t.Fatal(err, writeErr)
		}
	}
	if err := errors.Join(entries.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

// showing returns a template, in the folder dir, of an object that has the value of an expression.
func showing(dir, expression string) string {
	return "-- " + dir + "templates/shown.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Chart.Name }}}\nshown: {{ " + expression + " | toJson }}\n"
}

// shown returns, in JSON, the values of the templates that showing has made.
func shown(t *testing.T, r chart.Request) string {
	t.Helper()
	r.Keeps = relocate.ComparableObjects
	result, _ := mustRender(t, r)
	var values []string
	for _, object := range result.Objects {
		if value := parse(t, object.Text).Root.Get("shown"); value != nil {
			values = append(values, string(value.JSON()))
		}
	}
	return strings.Join(values, " ")
}

func TestHelmignore(t *testing.T) {
	c := load(t, metadata+showing("", `((.Files.Glob "**.txt").AsConfig | fromYaml | keys)`)+
		"-- .helmignore --\ndrafts/\n*.bak\n-- kept.txt --\n-- drafts/draft.txt --\n-- templates/old.bak --\n{{ broken\n-- templates/.hidden --\n{{ broken\n")
	expect(t, "the files", shown(t, request(t, c, header)), `["kept.txt"]`)
}

func TestValuesFilesAndVersion(t *testing.T) {
	files := metadata + showing("", "list .Chart.Version .Values") + "-- values.yaml --\n{a: 1, b: 1}\n-- prod.yaml --\n{b: 2}\n"
	inFolder := source(t, strings.ReplaceAll("\n"+files, "\n-- ", "\n-- web/"))
	for _, test := range []struct {
		options chart.LoadOptions
		want    string
	}{
		{chart.LoadOptions{}, `["1.0.0",{"a":1,"b":1}]`},
		{chart.LoadOptions{Revision: "main@sha1:0123456789abcdef"}, `["1.0.0+0123456789ab",{"a":1,"b":1}]`},
		{chart.LoadOptions{ValuesFiles: []string{"prod.yaml"}}, `["1.0.0+1",{"b":2}]`},
		{chart.LoadOptions{ValuesFiles: []string{"values.yaml", "none.yaml", "prod.yaml"}, IgnoreMissingValuesFiles: true, Revision: "abc"}, `["1.0.0+abc.1",{"a":1,"b":2}]`},
	} {
		packed, err := chart.Unpack(pack(t, files), test.options)
		for i, name := range test.options.ValuesFiles {
			test.options.ValuesFiles[i] = "./web/" + name
		}
		folder, folderErr := chart.Load(t.Context(), inFolder, "./web/", test.options)
		if err != nil || folderErr != nil {
			t.Fatal(err, folderErr)
		}
		expect(t, "an archive", shown(t, request(t, packed, header)), test.want)
		expect(t, "a folder", shown(t, request(t, folder, header)), test.want)
	}
	if _, err := chart.Unpack(pack(t, files), chart.LoadOptions{ValuesFiles: []string{"none.yaml"}}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestDependencies(t *testing.T) {
	const files = `-- web/Chart.yaml --
apiVersion: v2
name: web
version: 1.0.0
dependencies:
  - {name: near, version: 1.x, repository: "file://../near"}
  - {name: far, version: 2.x, repository: "oci://registry.example.com/charts", alias: first}
  - {name: far, version: 2.x, repository: "oci://registry.example.com/charts", alias: second, condition: second.enabled}
-- web/Chart.lock --
dependencies:
  - {name: near, version: 1.0.0, repository: "file://../near"}
  - {name: far, version: 2.3.4, repository: "oci://registry.example.com/charts"}
  - {name: far, version: 2.3.4, repository: "oci://registry.example.com/charts"}
-- near/Chart.yaml --
{apiVersion: v2, name: near, version: 1.0.0}
`
	var fetched []chart.Dependency
	fetch := func(_ context.Context, d chart.Dependency) ([]byte, error) {
		fetched = append(fetched, d)
		return pack(t, "-- Chart.yaml --\n{apiVersion: v2, name: far, version: 2.3.4}\n"+
			"-- values.schema.json --\n"+`{"properties": {"id": {"$ref": "./s/more.json"}}}`+"\n-- s/more.json --\n"+`{"type": "string"}`+"\n"+showing("", ".Chart.Name")), nil
	}
	c, err := chart.Load(t.Context(), source(t, files+showing("near/", ".Chart.Name")), "web", chart.LoadOptions{Fetch: fetch})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "fetched", fmt.Sprint(fetched), "[{far 2.3.4 oci://registry.example.com/charts}]")
	expect(t, "rendered", shown(t, request(t, c, header)), `"first" "near" "second"`)
	expect(t, "with one off", shown(t, request(t, c, release("values: {second: {enabled: false}}"))), `"first" "near"`)
	for _, alias := range []string{"first", "second"} {
		if kind := c.ValuesType(t.Context()).Field(alias).Field("id").Kind(); kind != schema.String {
			t.Errorf("the value %s.id is of the kind %v", alias, kind)
		}
	}

	if _, err := chart.Load(t.Context(), source(t, files), "web", chart.LoadOptions{}); !errors.Is(err, chart.ErrNotFetched) {
		t.Errorf("without a way to fetch: %v", err)
	}
	for want, changed := range map[string]string{
		"takes no alias":        strings.ReplaceAll(files, "oci://registry.example.com/charts", "@stable"),
		"has the version 3.0.0": strings.ReplaceAll(files, "name: near, version: 1.0.0}", "name: near, version: 3.0.0}"),
		"no such file":          strings.ReplaceAll(files, "../near", "../../../elsewhere"),
	} {
		if _, err := chart.Load(t.Context(), source(t, changed), "web", chart.LoadOptions{Fetch: fetch}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestArchives(t *testing.T) {
	inner := pack(t, "-- Chart.yaml --\n{apiVersion: v2, name: inner, version: 1.0.0}\n-- big --\n"+strings.Repeat("x", 5000)+"\n"+showing("", ".Chart.Name"))
	files := fstest.MapFS{"Chart.yaml": {Data: []byte("{name: web, version: 1.0.0}")}, "charts/inner-1.0.0.tgz": {Data: inner}}
	for _, name := range []string{".", "charts/inner-1.0.0.tgz"} {
		c, err := chart.Load(t.Context(), files, name, chart.LoadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		expect(t, name, shown(t, request(t, c, header)), `"inner"`)
		for _, limits := range []transform.Limits{{FileBytes: 4000}, {TreeBytes: 4000}, {Files: 3}} {
			_, err := chart.Load(t.Context(), files, name, chart.LoadOptions{Limits: limits})
			if d, ok := errors.AsType[transform.Diagnostic](err); !ok || d.Rule != rules.Limit {
				t.Errorf("%+v gives %v", limits, err)
			}
		}
	}
	for want, archive := range map[string][]byte{
		"outside the chart's folder": pack(t, metadata+"-- ../../x --\n"),
		"no Chart.yaml":              pack(t, "-- values.yaml --\n"),
		"not the archive":            []byte("<html>Not found</html>"),
		"damaged":                    inner[:len(inner)/2],
	} {
		if _, err := chart.Unpack(archive, chart.LoadOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
