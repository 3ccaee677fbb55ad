package cli_test

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/testkit"
)

const mirror = "mirror.test"

// renderCorpus returns the files of a repository before and after.
func renderCorpus(t *testing.T, folder string, args ...string) (before, after map[string]string) {
	t.Helper()
	input, output := testkit.Corpus(t, folder), filepath.Join(t.TempDir(), "out")
	mustRun(t, "", append([]string{"render", input, "-o", output}, args...)...)
	before, after = testkit.ReadTree(t, input), testkit.ReadTree(t, output)
	delete(after, outdir.ListName)
	return before, after
}

func readTable(t *testing.T, name string) [][]string {
	t.Helper()
	data, err := os.ReadFile(testkit.Corpus(t, name))
	if err != nil {
		t.Fatal(err)
	}
	var rows [][]string
	for line := range strings.Lines(string(data)) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
	}
	return rows[1:]
}

func TestCorpusIsUnchangedWithoutWork(t *testing.T) {
	for _, source := range readTable(t, "SOURCES.tsv") {
		if before, after := renderCorpus(t, source[0]); !maps.Equal(before, after) {
			t.Errorf("%s changed with no option", source[0])
		}
		if before, after := renderCorpus(t, source[0], "--undefined", "keep", "--var", "X=y"); !maps.Equal(before, after) {
			t.Errorf("%s changed with a variable that it does not use", source[0])
		}
	}
}

var imageLine = regexp.MustCompile(`(?i)(image|repository|registry|name|value): |--[\w-]+=|^\s*[\d.]+=`)

func TestCorpusImages(t *testing.T) {
	// Each row: folder, file, kind, path, reference, place, document, line.
	rows := slices.Concat(readTable(t, "images.tsv"), readTable(t, "look-alikes.tsv"))
	for _, source := range readTable(t, "SOURCES.tsv") {
		before, after := renderCorpus(t, source[0], "--registry", mirror)
		for _, row := range rows {
			if row[0] != source[0] {
				continue
			}
			if stays := strings.Contains(after[row[1]], " "+row[4]) || strings.Contains(after[row[1]], "="+row[4]); stays != (row[5] == "push-destination") {
				t.Errorf("%s/%s:%s: %s is left: %t", row[0], row[1], row[7], row[4], stays)
			}
		}
		for name, text := range before {
			old, updated := strings.Split(text, "\n"), strings.Split(after[name], "\n")
			if len(old) != len(updated) {
				t.Fatalf("%s has another number of lines", name)
			}
			for i := range old {
				if old[i] != updated[i] && (!imageLine.MatchString(old[i]) || !onlyHostChanged(old[i], updated[i])) {
					t.Errorf("%s:%d: %q became %q", name, i+1, old[i], updated[i])
				}
			}
		}
	}
}

func onlyHostChanged(old, updated string) bool {
	start, end, found := strings.Cut(updated, mirror)
	pattern := "^" + regexp.QuoteMeta(start) + `([\w.-]+/?)?` + regexp.QuoteMeta(strings.TrimPrefix(end, "/")) + "$"
	return found && regexp.MustCompile(pattern).MatchString(old)
}

func TestRenderCommutesWithKustomize(t *testing.T) {
	kustomize := testkit.Tool(t, "kustomize")
	build := func(dir string) (string, error) {
		output, err := exec.CommandContext(t.Context(), kustomize, "build", "--load-restrictor", "LoadRestrictionsNone", dir).Output()
		return string(output), err
	}
	imagesOf := func(stream string) []string {
		references := regexp.MustCompile(`image: \S+`).FindAllString(stream, -1)
		slices.Sort(references)
		return references
	}

	for _, folder := range []string{"katib", "metrics-server"} {
		input, output, roots := testkit.Corpus(t, folder), filepath.Join(t.TempDir(), "out"), 0
		mustRun(t, "", "render", input, "-o", output, "--registry", mirror)
		err := fs.WalkDir(os.DirFS(input), ".", func(name string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Base(name) != "kustomization.yaml" {
				return err
			}
			built, buildErr := build(filepath.Join(input, filepath.Dir(name)))
			if buildErr == nil { // A component does not build alone.
				roots++
				// A patch cannot keep the image of a shared base from being mirrored. That gets a warning.
				built = strings.ReplaceAll(built, "imagePullPolicy: Never", "")
				rendered, err := build(filepath.Join(output, filepath.Dir(name)))
				if want := imagesOf(mustRun(t, built, "render", "--registry", mirror)); err != nil || !slices.Equal(imagesOf(rendered), want) {
					t.Errorf("%s: %v: got %q, want %q", name, err, imagesOf(rendered), want)
				}
			}
			return nil
		})
		if t.Logf("%s: %d roots", folder, roots); err != nil || roots < 5 {
			t.Errorf("%s: %v, and only %d roots", folder, err, roots)
		}
	}
}
