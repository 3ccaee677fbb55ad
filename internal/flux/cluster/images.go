package cluster

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

func withoutImages(options transform.Options) transform.Options {
	options.Images = images.Options{}
	return options
}

// withImages transforms a unit in full, but for the Kustomizations in it that
// are built themselves: their images are mirrored in their own output, so they
// are taken from the result of substitution alone.
func (p *pass) withImages(u *Unit, substituted *transform.Result) *transform.Result {
	if substituted.Err() != nil {
		return substituted
	}
	documents, kept := texts(u.Built.Text()), map[int]bool{}
	names := map[string]bool{}
	for i, object := range u.Built.Objects {
		k := &Kustomization{}
		if k.Object = object; kube.TypeOf(object).IsFluxKustomization() && p.repositoryOf(k) != nil {
			// As many lines, so that the places of the others stay.
			documents[i] = "---" + strings.Repeat("\n", strings.Count(documents[i], "\n"))
			kept[i], names[kube.Name(object)] = true, true
		}
	}

	result := u.apply(strings.Join(documents, ""), p.Settings, u.Options)
	for _, change := range substituted.Changes {
		if names[change.Object] {
			result.Changes = append(result.Changes, change)
		}
	}
	for _, d := range substituted.Diagnostics {
		if names[d.Object] {
			result.Diagnostics = append(result.Diagnostics, d)
		}
	}
	if result.Err() != nil || len(kept) == 0 {
		return result
	}
	plain, output := substituted.Files[0], &result.Files[0]
	documents = texts(string(output.Data))
	for i, text := range texts(string(plain.Data)) {
		if kept[i] {
			documents[i] = text
		}
	}
	output.Data, output.Objects, output.Secret = []byte(strings.Join(documents, "")), plain.Objects, plain.Secret
	return result
}

func texts(stream string) []string {
	var documents []string
	for _, source := range yamledit.Split(stream) {
		documents = append(documents, source.Text)
	}
	return documents
}
