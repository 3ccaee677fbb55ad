package outdir

import (
	"bytes"
	"fmt"
	"path"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// Diff returns the step as a unified diff. It names, and does not show, a file
// that is removed, is not text or holds a secret value.
func (s Step) Diff() string {
	name := s.ShownName()
	isText := func(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }
	switch {
	case s.Action == Remove:
		return fmt.Sprintf("%s is stale and would be removed\n", name)
	case path.Base(name) == ListName:
		return fmt.Sprintf("%s, the list of written files, is out of date\n", name)
	case s.Secret:
		return fmt.Sprintf("%s differs; it holds secret values, so its lines are not shown\n", name)
	case !isText(s.Old) || !isText(s.Data):
		return fmt.Sprintf("%s differs, and is not text\n", name)
	case bytes.Equal(s.Old, s.Data):
		return fmt.Sprintf("%s is missing or has the wrong mode\n", name)
	case s.Action == Add:
		return udiff.Unified("/dev/null", name, "", string(s.Data))
	default:
		return udiff.Unified(name, name, string(s.Old), string(s.Data))
	}
}
