package source_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/testkit"
)

func TestAnArtifactHasWhatFluxPacks(t *testing.T) {
	const files = "-- a/x.yaml --\n-- a/logo.png --\n-- ab/y.yaml --\n-- b/z.yaml --\n-- .gitignore --\n"
	for name, c := range map[string]struct {
		more    string
		packing source.Packing
		want    string
	}{
		"by default":                    {want: "a/x.yaml ab/y.yaml b/z.yaml"},
		"a pattern ends the defaults":   {packing: source.Packing{Ignore: "/b"}, want: "a/logo.png a/x.yaml ab/y.yaml"},
		"so does one in another folder": {more: "-- b/.sourceignore --\n*\n", want: "a/logo.png a/x.yaml ab/y.yaml"},
		"a sparse checkout":             {packing: source.Packing{SparseCheckout: []string{"./a"}}, want: "a/x.yaml ab/y.yaml"},
		"an unpacked artifact":          {packing: source.Packing{IsDone: true}, want: ".gitignore a/logo.png a/x.yaml ab/y.yaml b/z.yaml"},
	} {
		artifact, err := source.Open(testkit.WriteTree(t, files+c.more), c.packing)
		if err != nil {
			t.Fatal(err)
		}
		var listed, walked []string
		for file := range artifact.Files(".") {
			listed = append(listed, file.Name)
		}
		err = fs.WalkDir(artifact.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				walked = append(walked, name)
			}
			return err
		})
		if err != nil || strings.Join(listed, " ") != c.want || !slices.Equal(walked, listed) {
			t.Errorf("%s: Files gives %v, and FS gives %v, %v", name, listed, walked, err)
		}
	}
}
