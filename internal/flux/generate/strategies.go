package generate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// values is a YAML map, as encoding/json has it.
type values = map[string]any

// merge is Helm's merge of values: maps are merged, and all else is replaced.
func merge(base, overlay source.File, limits transform.Limits) (source.File, error) {
	merged := values{}
	for _, file := range []source.File{base, overlay} {
		if tooLarge := limits.Check(file.Name, file.Size, 0, 0); tooLarge != nil {
			return file, tooLarge[0]
		}
		data, err := file.Read()
		if err != nil {
			return file, err
		}
		for root, err := range yamledit.ParseAll(yamledit.Decode(data), tree.DocumentLimits(limits)) {
			var document values
			if err != nil {
				return file, fmt.Errorf("%s: %w", filepath.Base(file.Path), err)
			}
			if json.Unmarshal(root.JSON(), &document) != nil {
				return file, fmt.Errorf("%s is not a map", filepath.Base(file.Path))
			}
			mergeValues(merged, document)
		}
	}
	data, err := yaml.Marshal(merged)
	return overlay.WithData(data), err
}

func mergeValues(into, from values) {
	for key, value := range from {
		inner, isMap := value.(values)
		if old, wasMap := into[key].(values); isMap && wasMap {
			mergeValues(old, inner)
		} else {
			into[key] = value
		}
	}
}

func isTarball(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz")
}

// extract adds the regular files of an archive. It stops at a limit before it reads the entry that passes it.
func (c *copying) extract(archive source.File) *Fault {
	fail := func(err error) *Fault {
		return &Fault{At: c.entry.Get("from"), Message: "cannot extract " + archive.Name + ": " + err.Error(), Fix: "replace the archive"}
	}
	packed, err := c.from.FS().Open(archive.Name)
	if err != nil {
		return fail(err)
	}
	defer func() { _ = packed.Close() }() // It was only read.
	var fault *Fault
	budget := tarball.Budget{Limits: c.limits, Files: c.files, Bytes: c.bytes}
	err = tarball.Walk(packed, &budget, func(name string, content io.Reader) error {
		if leadsOut(name) {
			return fmt.Errorf("its entry %q leads out of the artifact", name)
		}
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		if fault = c.put(path.Join(c.destination, name), source.File{Path: filepath.Join(archive.Path, name)}.WithData(data)); fault != nil {
			return fs.SkipAll
		}
		return nil
	})
	c.files, c.bytes = budget.Files, budget.Bytes
	if tooLarge, ok := errors.AsType[transform.Diagnostic](err); ok {
		return &Fault{At: c.entry.Get("from"), Limit: []transform.Diagnostic{tooLarge}}
	}
	if err != nil && fault == nil {
		return fail(err)
	}
	return fault
}
