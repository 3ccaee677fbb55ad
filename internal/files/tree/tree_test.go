package tree_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/transform"
)

func TestHandling(t *testing.T) {
	for name, c := range map[string]struct {
		include, exclude []string
		want             transform.Handling
	}{
		"no patterns":                   {nil, nil, transform.Detect},
		"included by its name":          {[]string{"*.yaml"}, nil, transform.Detect},
		"not included":                  {[]string{"*.json"}, nil, transform.Copy},
		"excluded wins":                 {[]string{"*.yaml"}, []string{"web"}, transform.Copy},
		"excluded from the input's top": {nil, []string{"./web/a.yaml"}, transform.Copy},
		"excluded as it was typed":      {nil, []string{"apps/web"}, transform.Copy},
		"a folder above the input":      {nil, []string{"apps"}, transform.Detect},
		"brought back":                  {nil, []string{"*.yaml", "!a.yaml"}, transform.Detect},
	} {
		if got := tree.Handling(c.include, c.exclude, "web/a.yaml", "apps/web/a.yaml"); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestRead(t *testing.T) {
	dir := testkit.WriteTree(t, "-- a/.sourceignore --\nskip\n-- a/one --\n1234\n-- a/skip --\n-- b/two --\n12345678\n")
	for name, c := range map[string]struct {
		paths, omit, want []string
		limits            transform.Limits
		fails             bool
	}{
		"names count from the common folder": {paths: []string{"b", "a/one"}, want: []string{"b/two", "a/one"}},
		"inputs overlap":                     {paths: []string{"b/two", "b"}, want: []string{"two"}},
		"a folder is omitted":                {paths: []string{"."}, omit: []string{filepath.Join(dir, "a")}, want: []string{"b/two"}},
		"an ignored file is passed over":     {paths: []string{"a"}, want: []string{".sourceignore", "one"}},
		"unless it is named":                 {paths: []string{"a/skip"}, want: []string{"skip"}},
		"a file at the limit":                {paths: []string{"b"}, limits: transform.Limits{FileBytes: 9}, want: []string{"two"}},
		"a file past the limit":              {paths: []string{"b"}, limits: transform.Limits{FileBytes: 8}, fails: true},
		"the largest limit":                  {paths: []string{"b"}, limits: transform.Limits{FileBytes: math.MaxInt}, want: []string{"two"}},
		"too much together":                  {paths: []string{"a/one", "b"}, limits: transform.Limits{TreeBytes: 13}, want: []string{"a/one"}, fails: true},
	} {
		for i, path := range c.paths {
			c.paths[i] = filepath.Join(dir, path)
		}
		entries, faults := tree.Read(c.paths, tree.Options{Omit: c.omit, Limits: c.limits})
		var got []string
		for _, entry := range entries {
			got = append(got, entry.Name)
		}
		if !slices.Equal(got, c.want) || faults.Failed() != c.fails {
			t.Errorf("%s: got %q, %v", name, got, faults)
		}
	}
}
