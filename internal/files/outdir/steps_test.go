package outdir_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
)

func TestSteps(t *testing.T) {
	folder := fstest.MapFS{
		outdir.ListName: {Data: []byte(`{"version": 1, "files": ["sub/b", "a"]}`)},
		"a":             {Data: []byte("1")},
		"sub/b":         {Data: []byte("2")},
		"sub/theirs":    {},
	}
	a, b, list := outdir.File{Name: "a", Data: []byte("1")}, outdir.File{Name: "sub/b", Data: []byte("2")}, "update "+outdir.ListName
	for name, c := range map[string]struct {
		files      []outdir.File
		keep, want []string
	}{
		"all is up to date":         {files: []outdir.File{a, b}},
		"other content":             {files: []outdir.File{{Name: "a"}, b}, want: []string{"update a"}},
		"a new file":                {files: []outdir.File{a, b, {Name: "c"}}, want: []string{list, "add c"}},
		"a stale file":              {files: []outdir.File{a}, want: []string{list, "remove sub/b"}},
		"a kept folder":             {files: []outdir.File{a}, keep: []string{"sub"}},
		"keeps none below it":       {keep: []string{"."}, want: []string{list, "remove sub/b"}},
		"a file becomes secret":     {files: []outdir.File{{Name: "a", Data: a.Data, Secret: true}, b}, want: []string{list}},
		"an equal file is taken in": {files: []outdir.File{a, b, {Name: "sub/theirs"}}, want: []string{list}},
	} {
		plan, err := outdir.CompareFS(folder, c.files, c.keep)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got []string
		for _, step := range plan.Steps {
			got = append(got, string(step.Action)+" "+step.Name)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestADiffShowsOnlyTextThatIsNoSecret(t *testing.T) {
	for name, c := range map[string]struct{ old, list, want string }{
		"text":                  {"hunter2\n", "", "-hunter2\n+new\n"},
		"a secret that is gone": {"hunter2\n", `, "secret": ["a"]`, "holds secret values"},
		"a NUL":                 {"hunter2\x00", "", "is not text"},
		"no UTF-8":              {"hunter2\xff", "", "is not text"},
	} {
		folder := fstest.MapFS{outdir.ListName: {Data: []byte(`{"version": 1, "files": ["a"]` + c.list + "}")}, "a": {Data: []byte(c.old)}}
		plan, err := outdir.CompareFS(folder, []outdir.File{{Name: "a", Data: []byte("new\n")}}, nil)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := plan.Steps[len(plan.Steps)-1].Diff()
		if !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") != strings.Contains(c.want, "hunter2") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
