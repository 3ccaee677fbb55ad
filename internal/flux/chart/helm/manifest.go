package helm

import (
	"errors"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Manifest is one rendered document.
type Manifest struct {
	// Template names what made it.
	Template string
	// Text ends in a line feed.
	Text string
	// EndsOpen is set if the template left that line feed out. Whether a block
	// of text at the end then has one depends on the version of Helm.
	EndsOpen bool
	// Hook is the annotation helm.sh/hook.
	Hook string
	// IsTwin is set if this is the form that an object of the install has in an upgrade.
	IsTwin bool
}

// split is as lenient as Helm, which takes ---apiVersion: for two lines.
func split(template, stream string) (manifests []Manifest) {
	texts := strings.Split("\n"+strings.TrimLeft(stream, " \t\r\n"), "\n---")
	for i, text := range texts {
		m := Manifest{Template: template, Text: strings.TrimLeft(text, " \t\r\n") + "\n"}
		m.EndsOpen = i == len(texts)-1 && !strings.HasSuffix(strings.TrimRight(text, " \t"), "\n")
		if i == len(texts)-1 && strings.HasSuffix(m.Text, "\n\n") {
			m.Text = m.Text[:len(m.Text)-1]
		}
		if strings.Contains(text, "helm.sh/hook") {
			root, _ := m.Parse() // Whoever reads the manifest reports the error.
			m.Hook = root.Get("metadata", "annotations", "helm.sh/hook").Text()
		}
		if m.Text != "\n" {
			manifests = append(manifests, m)
		}
	}
	return manifests
}

var errNoObject = errors.New("gives a document that is not an object")

// Parse returns a new tree, which is nil if there are only comments. Its error quotes nothing.
func (m Manifest) Parse() (*yamledit.Node, error) {
	document, err := yamledit.Parse(yamledit.Source{Text: m.Text, Line: 1}, yamledit.DefaultLimits())
	if located, ok := errors.AsType[*yamledit.Error](err); ok {
		return nil, fmt.Errorf("%s %w: its line %d is not valid YAML", m.Template, errNoObject, located.Line)
	}
	if err != nil || document.Root.IsNull() {
		return nil, err
	}
	if !document.Root.Is(yamledit.Mapping) {
		return nil, fmt.Errorf("%s %w", m.Template, errNoObject)
	}
	return document.Root, nil
}

func (m Manifest) identity() string {
	root, _ := m.Parse() // Whoever reads the manifest reports the error.
	return kube.Name(root)
}
