package generate_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/flux-transform/flux-transform/internal/flux/generate"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

func archiveOf(t *testing.T, names ...string) string {
	t.Helper()
	files := fstest.MapFS{}
	for _, name := range names {
		files[name] = &fstest.MapFile{Data: []byte("0123456789")}
	}
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	entries := tar.NewWriter(zipped)
	if err := errors.Join(entries.AddFS(files), entries.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

// run carries out a spec on one source with the alias r.
func run(t *testing.T, spec string, limits transform.Limits) ([]generate.Artifact, *generate.Fault) {
	t.Helper()
	repository := source.Empty()
	for name, text := range map[string]string{
		"apps/Web/prod/x.yaml": "", "apps/db/dev/y.yaml": "", "apps/db/logo.png": "", "apps/note": "",
		"base/v.yaml": "{m: {a: 1, b: 1}, l: [1, 2], s: {a: 1}}", "over/v.yaml": "{m: {b: 2}, l: [3], s: 2}", "list.yaml": "[1]",
		"one.tgz": archiveOf(t, "c/one", "two"), "deep/er/three.TAR.GZ": archiveOf(t, "three"), "deep/note": "", "broken.tgz": "text",
	} {
		if err := repository.Add(name, source.File{Path: name}.WithData([]byte(text))); err != nil {
			t.Fatal(err)
		}
	}
	if err := repository.Add("apps/skipped/z.yaml", source.File{Left: source.InSourceignore}); err != nil {
		t.Fatal(err)
	}
	return generate.Artifacts(t.Context(), yamledit.FirstRoot(spec), map[string]*source.Source{"r": repository}, limits)
}

// describe returns the name of each artifact, followed by those of its files.
func describe(artifacts []generate.Artifact) string {
	var words []string
	for _, artifact := range artifacts {
		words = append(words, artifact.Name+":")
		for file := range artifact.Files.Files(".") {
			words = append(words, file.Name)
		}
	}
	return strings.Join(words, " ")
}

func copies(entries string) string { return "artifacts: [{name: out, copy: [" + entries + "]}]" }

func TestWhereACopyPutsItsFiles(t *testing.T) {
	for entries, want := range map[string]string{
		// A name without a slash is a folder if an earlier copy has made it one.
		`{from: "@r/base/**", to: "@artifact/c"}, {from: "@r/list.yaml", to: "@artifact/c"}`: "out: c/list.yaml c/v.yaml",

		`{from: "@r/apps/d*", to: "@artifact/c"}`:                                     "out: c/apps/db/dev/y.yaml",
		`{from: "@r/apps/**", to: "@artifact/", exclude: [prod]}`:                     "out: db/dev/y.yaml note",
		`{from: "@r/apps/**", to: "@artifact/", exclude: ["db/**"]}`:                  "out: Web/prod/x.yaml note",
		`{from: "@r/apps/**", to: "@artifact/", exclude: ["apps/{db,Web}/**"]}`:       "out: note",
		`{from: "@r/list.yaml", to: "@artifact/", exclude: ["*.yaml"]}`:               "out:",
		`{from: "@r/*.json", to: "@artifact/", optional: true}`:                       "out:",
		`{from: "@r/one.tgz", to: "@artifact/x", strategy: Extract}`:                  "out: x/c/one x/two",
		`{from: "@r/deep/**", to: "@artifact/", strategy: Extract}`:                   "out: three",
		`{from: "@r/*.tgz", to: "@artifact/", strategy: Extract, exclude: [broken*]}`: "out: c/one two",
	} {
		if artifacts, fault := run(t, copies(entries), transform.Limits{}); fault != nil || describe(artifacts) != want {
			t.Errorf("%s: got %q, %+v, want %q", entries, describe(artifacts), fault, want)
		}
	}
}

func TestAFaultPointsAtTheFieldOfACopy(t *testing.T) {
	many := "{" + strings.Repeat("a,", 21) + "a}"
	for _, c := range []struct{ entries, at, message string }{
		{`{from: "r/list.yaml", to: "@artifact/"}`, "r/list.yaml", "@ALIAS/"},
		{`{from: "@r/list.yaml", to: c}`, "c", "not a path in the artifact"},
		{`{from: "@r/list.yaml", to: "@artifact/a/../b"}`, "@artifact/a/../b", "not a path in the artifact"},
		{`{from: "@r/base", to: "@artifact/", strategy: merge}`, "merge", "not a strategy"},
		{`{from: "@r/base", to: "@artifact/", exclude: ["[a"]}`, "[a", "not valid"},
		{`{from: "@r/base", to: "@artifact/", exclude: ["` + many + `"]}`, many, "too many alternatives"},
		{`{from: "@r/*.json", to: "@artifact/"}`, "@r/*.json", "nothing in the source matches"},
		{`{from: "@r/apps/skipped/z.yaml", to: "@artifact/"}`, "@r/apps/skipped/z.yaml", "is listed in .sourceignore"},
		{`{from: "@r/list.yaml", to: "@artifact/", strategy: Extract}`, "@r/list.yaml", "Extract takes"},
		{`{from: "@r/broken.tgz", to: "@artifact/", strategy: Extract}`, "@r/broken.tgz", "cannot extract broken.tgz"},
		// These are faults of the whole entry.
		{`{from: "@r/list.yaml", to: "@artifact/c"}, {from: "@r/base", to: "@artifact/c"}`, "", "both a file and a folder"},
		{`{from: "@r/base/v.yaml", to: "@artifact/c"}, {from: "@r/list.yaml", to: "@artifact/c", strategy: Merge}`, "", "list.yaml is not a map"},
	} {
		_, fault := run(t, copies(c.entries), transform.Limits{})
		if fault == nil || fault.At == nil || fault.At.Text() != c.at || !strings.Contains(fault.Message, c.message) {
			t.Errorf("%s: got %+v, want %q at %q", c.entries, fault, c.message, c.at)
		}
	}
}

func TestOnlyAFileThatFromMatchesItselfIsMerged(t *testing.T) {
	const merged, replaced = `{"l":[3],"m":{"a":1,"b":2},"s":2}`, `{"m":{"b":2},"l":[3],"s":2}`
	for second, want := range map[string]string{
		`from: "@r/over/v.yaml", to: "@artifact/over/", strategy: Merge`: merged,
		`from: "@r/over/*.yaml", to: "@artifact/", strategy: Merge`:      merged,
		`from: "@r/over", to: "@artifact/", strategy: Merge`:             replaced,
		`from: "@r/over/v.yaml", to: "@artifact/over/"`:                  replaced,
	} {
		artifacts, fault := run(t, copies(`{from: "@r/base/v.yaml", to: "@artifact/over/"}, {`+second+"}"), transform.Limits{})
		if fault != nil {
			t.Fatalf("%s: %+v", second, fault)
		}
		file, err := artifacts[0].Files.Stat("over/v.yaml")
		if err != nil || !slices.Equal(testkit.Objects(t, string(file.Data)), testkit.Objects(t, want)) {
			t.Errorf("%s: got %s, %v, want %s", second, file.Data, err, want)
		}
	}
}

func TestAnArtifactKnowsWhyItLacksAFile(t *testing.T) {
	artifacts, fault := run(t, copies(`{from: "@r/list.yaml", to: "@artifact/kept/skipped/z.yaml"},
  {from: "@r/apps/**", to: "@artifact/kept"}, {from: "@r/apps/**", to: "@artifact/"}`), transform.Limits{})
	if fault != nil {
		t.Fatalf("%+v", fault)
	}
	for name, want := range map[string]source.Reason{
		"skipped/z.yaml": source.InSourceignore, "db/logo.png": source.ByGenerator,
		"kept/skipped/z.yaml": "", // A file that the source lacks overwrites nothing.
	} {
		if file, err := artifacts[0].Files.Stat(name); err != nil || file.Left != want {
			t.Errorf("%s: got %q, %v, want %q", name, file.Left, err, want)
		}
	}
}

func TestLimitsHoldForAllArtifactsTogether(t *testing.T) {
	const twice = "artifacts: [{name: a, copy: [{%[1]s}]}, {name: b, copy: [{%[1]s}]}]"
	// The list has three bytes, and the archive has two files of ten.
	const list, archive = `from: "@r/list.yaml", to: "@artifact/"`, `from: "@r/one.tgz", to: "@artifact/", strategy: Extract`
	for _, c := range []struct {
		entry  string
		limits transform.Limits
		fails  bool
	}{
		{list, transform.Limits{Files: 2, TreeBytes: 6}, false},
		{list, transform.Limits{Files: 1}, true},
		{list, transform.Limits{TreeBytes: 5}, true},
		{archive, transform.Limits{Files: 4, FileBytes: 10, TreeBytes: 40}, false},
		{archive, transform.Limits{Files: 3}, true},
		{archive, transform.Limits{FileBytes: 9}, true},
		{archive, transform.Limits{TreeBytes: 39}, true},
	} {
		if _, fault := run(t, fmt.Sprintf(twice, c.entry), c.limits); (fault != nil) != c.fails || c.fails && fault.Limit == nil {
			t.Errorf("%s with %+v: got %+v", c.entry, c.limits, fault)
		}
	}
}

func TestAPathPatternMakesAnArtifactForEachFolder(t *testing.T) {
	for _, c := range []struct{ pattern, name, from, want, message string }{
		// Only a name is put in lower case. A file, or a folder whose files are all ignored, is no match.
		{"apps/{app}", "{app}", "apps/{app}/**", "web: Web/prod/x.yaml db: db/dev/y.yaml", ""},
		{"apps/{app}/{env}", "{app}-{env}", "apps/{app}/{env}/**", "web-prod: Web/x.yaml db-dev: db/y.yaml", ""},
		{"a*/{app}/d?v/", "{app}", "list.yaml", "db: db/list.yaml", ""},
		{"apps/{app}", "same", "list.yaml", "", `"same" cannot be the name`},
		{"apps/{app}", "{app}-{env}", "list.yaml", "", `"web-{env}" cannot be the name`},
		{"apps/{app}", "", "list.yaml", "", `"" cannot be the name`},
		{"base/{app}", "{app}", "list.yaml", "", "no folder matches"},
		{"../{app}", "{app}", "list.yaml", "", "leads out of the source"},
	} {
		spec := fmt.Sprintf(`{pathPattern: "@r/%s", artifacts: [{name: %q, copy: [{from: "@r/%s", to: "@artifact/{app}/"}]}]}`, c.pattern, c.name, c.from)
		artifacts, fault := run(t, spec, transform.Limits{})
		if describe(artifacts) != c.want || fault != nil && !strings.Contains(fault.Message, c.message) || (fault == nil) != (c.message == "") {
			t.Errorf("%s: got %q, %+v", spec, describe(artifacts), fault)
		}
	}
}
