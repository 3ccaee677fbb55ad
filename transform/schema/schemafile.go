package schema

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// ErrNoKind is the error for input that does not say which kind it describes.
var ErrNoKind = errors.New("no kind is described")

const anyGroup = "*"

var (
	catalogName     = regexp.MustCompile(`^([a-z0-9]+)_(v\d\w*)\.json$`)
	kubeconformName = regexp.MustCompile(`^([a-z0-9]+)(?:-([a-z0-9.-]+))?-(v\d\w*)\.json$`)
)

// AddJSONSchema adds the JSON schema of one kind. The kind comes from the
// schema's x-kubernetes-group-version-kind, or else from the slash-separated
// file name, in either layout that kubeconform reads: GROUP/KIND_VERSION.json
// or KIND-GROUP-VERSION.json.
func (c *Catalog) AddJSONSchema(name string, data []byte) error {
	document, err := yamledit.Parse(yamledit.Source{Text: yamledit.Decode(data), Line: 1}, yamledit.DefaultLimits())
	if err != nil {
		return err
	}
	root := document.Root
	kinds := root.Get("x-kubernetes-group-version-kind").Items()
	for _, kind := range kinds {
		c.add(textOf(kind, "group"), textOf(kind, "version"), textOf(kind, "kind"), objectType(root))
	}
	if len(kinds) > 0 {
		return nil
	}

	folder, base := path.Base(path.Dir(name)), strings.ToLower(path.Base(name))
	if parts := catalogName.FindStringSubmatch(base); parts != nil {
		group := anyGroup
		if strings.Contains(strings.Trim(folder, "."), ".") {
			group = folder
		}
		c.add(group, parts[2], parts[1], objectType(root))
		return nil
	}
	if parts := kubeconformName.FindStringSubmatch(base); parts != nil {
		c.add(parts[2]+".", parts[3], parts[1], objectType(root))
		return nil
	}
	return fmt.Errorf("%w: name it GROUP/KIND_VERSION.json or KIND-GROUP-VERSION.json", ErrNoKind)
}
