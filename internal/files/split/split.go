// Package split gives each object a file of its own.
package split

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// maxStem leaves room for a suffix within the 255 bytes of a file name, and
// for a folder within the 260 characters of a path on Windows.
const maxStem = 120

var unfitForName = regexp.MustCompile(`[^a-z0-9.-]`)

// Files cuts streams into files named kind_namespace_name.yaml. A name
// that had to be changed, or that two objects share, gets a hash of the object's
// identity, so it does not depend on the order of the input.
//
// An object with a secret in its identity is named by its kind and its position
// among such objects, as in configmap+1.yaml: a hash would let a guess be checked.
func Files(streams []transform.Output, secrets secret.Values) []outdir.File {
	type object struct {
		outdir.File
		identity string
		isExact  bool
	}
	var objects []object
	shared, hidden := map[string]int{}, map[string]int{}
	for _, stream := range streams {
		for _, source := range yamledit.Split(string(stream.Data)) {
			var root *yamledit.Node
			document, err := yamledit.Parse(source, yamledit.NoLimits())
			if err == nil {
				root = document.Root
			}
			if err == nil && root == nil {
				continue
			}
			stem, identity, isExact := nameOf(root)
			if secrets.In(identity) || secrets.In(stem) {
				kind, _, _ := strings.Cut(stem, "_")
				if secrets.In(kind) || secrets.In(kube.TypeOf(root).Kind) {
					kind = "object"
				}
				hidden[kind]++
				stem, isExact = fmt.Sprintf("%s+%d", kind, hidden[kind]), true
			}
			shared[stem]++
			file := outdir.File{Name: stem, Data: []byte(source.Text), Secret: stream.Secret, NamedAfterObject: true}
			objects = append(objects, object{file, identity, isExact})
		}
	}

	files, repeats := make([]outdir.File, len(objects)), map[string]int{}
	for i, o := range objects {
		if !o.isExact || shared[o.Name] > 1 {
			o.Name += fmt.Sprintf("+%.4x", sha256.Sum256([]byte(o.identity)))
		}
		repeats[o.Name]++
		if repeats[o.Name] > 1 {
			o.Name += fmt.Sprintf("+%d", repeats[o.Name])
		}
		o.Name += ".yaml"
		files[i] = o.File
	}
	return files
}

// nameOf returns an object's file name without a suffix, and whether that spells the object's name unchanged.
func nameOf(root *yamledit.Node) (stem, identity string, isExact bool) {
	t := kube.TypeOf(root)
	namespace, name := root.Get("metadata", "namespace").Text(), root.Get("metadata", "name").Text()
	// Windows reserves names such as con.yaml by the part before the first dot, so the kind must have none.
	parts := []string{strings.ReplaceAll(strings.ToLower(t.Kind), ".", "-"), namespace, name}
	if namespace == "" {
		parts = []string{parts[0], name}
	}
	isExact = name != ""
	for i, part := range parts {
		parts[i] = unfitForName.ReplaceAllString(strings.ToLower(part), "-")
		isExact = isExact && parts[i] == part
	}
	stem = strings.Join(parts, "_")
	if len(stem) > maxStem {
		stem, isExact = stem[:maxStem], false
	}
	return stem, strings.Join([]string{t.Group(), t.Kind, namespace, name}, "\n"), isExact
}
