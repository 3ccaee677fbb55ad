package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Transformer applies one set of options. It is safe for concurrent use.
type Transformer struct {
	options Options
	// names are the variables' names, sorted.
	names        []string
	secretValues secret.Values
	mirror       *images.Mirror
	imageRules   []imagescan.Rule
}

// File is one input.
type File struct {
	// Name is a clean, slash-separated path. It appears in diagnostics, and the
	// paths in kustomization files are resolved against it.
	Name string
	Data []byte
	// Text, if it is not empty, is the content in place of Data. That saves a copy, since a string cannot change.
	Text     string
	Handling Handling
}

// Handling says whether a file is transformed.
type Handling uint8

// The ways to handle a file.
const (
	// Detect transforms manifests, kustomization files, and the patches and
	// ConfigMap inputs that those name. It leaves every other file.
	Detect Handling = iota
	// Force transforms the file whatever it holds.
	Force
	// Copy leaves the file. It still informs the handling of the others.
	Copy
)

// New checks the options.
func New(options Options) (*Transformer, error) {
	options.Undefined = cmp.Or(options.Undefined, UndefinedError)
	if !slices.Contains([]Undefined{UndefinedError, UndefinedEmpty, UndefinedKeep}, options.Undefined) {
		return nil, fmt.Errorf("undefined is %q; it must be error, empty or keep", options.Undefined)
	}
	options.Limits = options.Limits.WithDefaults()
	if options.Limits.smallest() < 0 {
		return nil, errors.New("a limit cannot be negative")
	}

	t := &Transformer{options: options, names: slices.Sorted(maps.Keys(options.Variables)), secretValues: hooks.Of(&options).Secrets.Clone()}
	t.options.Variables = make(map[string]Variable, len(t.names))
	for _, name := range t.names {
		if err := placeholder.CheckName(name); err != nil {
			return nil, err
		}
		variable := options.Variables[name]
		variable.Value = withoutFinalLineFeed(variable.Value)
		t.options.Variables[name] = variable
		if variable.Secret {
			t.secretValues.Add(options.Variables[name].Value)
		}
	}

	var err error
	t.mirror, err = images.New(options.Images)
	if err != nil {
		return nil, err
	}
	t.imageRules, err = imagescan.ParseImagePaths(options.Images.ImagePath)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// withoutFinalLineFeed drops what echo and editors add to a value of one line.
func withoutFinalLineFeed(value string) string {
	if line, ok := strings.CutSuffix(value, "\n"); ok && !strings.Contains(line, "\n") {
		return strings.TrimSuffix(line, "\r")
	}
	return value
}

// Stream transforms YAML or JSON documents. The name is for diagnostics.
func (t *Transformer) Stream(name string, data []byte) *Result {
	return t.Files([]File{{Name: name, Data: data, Handling: Force}})
}

// Files transforms files that belong together: a CRD in one types the objects
// in another, and kustomization files say what the others are for.
func (t *Transformer) Files(files []File) *Result {
	result, _ := t.FilesContext(context.Background(), files) // Only its context gives it an error.
	return result
}

// FilesContext is Files, but stops between two documents once ctx is done, and returns the cause.
func (t *Transformer) FilesContext(ctx context.Context, files []File) (*Result, error) {
	result := (&run{Transformer: t}).execute(ctx, files)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return result, nil
}

// ListImages is Files, as if Options.ListImages were set.
func (t *Transformer) ListImages(files []File) *Result {
	listing := *t
	listing.options.ListImages = true
	return listing.Files(files)
}
