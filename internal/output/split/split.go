// Package split gives each object a file of its own.
package split

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/output/outdir"
	"github.com/flux-transform/flux-transform/transform"
)

// maxStem leaves room for a suffix within the 255 bytes of a file name, and
// for a folder within the 260 characters of a path on Windows.
const maxStem = 120

var unfitForName = regexp.MustCompile(`[^a-z0-9.-]`)

// Files cuts streams into files named kind_namespace_name.yaml. A name that
// had to be changed, or that two objects share, gets a hash of the object's
// identity, so it does not depend on the order of the input.
func Files(streams []transform.Output) []outdir.File {
	type object struct {
		outdir.File
		identity string
		isExact  bool
	}
	var objects []object
	shared := map[string]int{}
	for _, stream := range streams {
		for _, source := range yamledit.Split(string(stream.Data)) {
			var root *yamledit.Node
			document, err := yamledit.Parse(source, yamledit.NoLimits())
			if err == nil {
				if root = document.Root; root == nil {
					continue
				}
			}
			stem, identity, isExact := nameOf(root)
			shared[stem]++
			objects = append(objects, object{outdir.File{Name: stem, Data: []byte(source.Text), Secret: stream.Secret}, identity, isExact})
		}
	}

	files, repeats := make([]outdir.File, len(objects)), map[string]int{}
	for i, o := range objects {
		if !o.isExact || shared[o.Name] > 1 {
			o.Name += fmt.Sprintf("+%.4x", sha256.Sum256([]byte(o.identity)))
		}
		if repeats[o.Name]++; repeats[o.Name] > 1 {
			o.Name += fmt.Sprintf("+%d", repeats[o.Name])
		}
		o.Name += ".yaml"
		files[i] = o.File
	}
	return files
}

func nameOf(root *yamledit.Node) (stem, identity string, isExact bool) {
	t := kube.TypeOf(root)
	namespace, name := root.Get("metadata", "namespace").Text(), root.Get("metadata", "name").Text()
	// With no dot before the first underscore, no name is a device of Windows, such as con.yaml.
	parts := []string{strings.ReplaceAll(strings.ToLower(t.Kind), ".", "-"), namespace, name}
	if namespace == "" {
		parts = []string{parts[0], name}
	}
	isExact = name != ""
	for i, part := range parts {
		parts[i] = unfitForName.ReplaceAllString(strings.ToLower(part), "-")
		isExact = isExact && parts[i] == part
	}
	if stem = strings.Join(parts, "_"); len(stem) > maxStem {
		stem, isExact = stem[:maxStem], false
	}
	return stem, strings.Join([]string{t.Group(), t.Kind, namespace, name}, "\n"), isExact
}
