package job

import (
	"context"

	"github.com/flux-transform/flux-transform/internal/core/layout"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/output/diff"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// Differences compares the objects in the output folders with those that replace them.
func (all Results) Differences(ctx context.Context) diff.Result {
	var before, after diff.Side
	for _, result := range all {
		var old, current []diff.File
		for _, step := range (Results{result}).Steps() {
			if !step.Secret && layout.HasManifestExtension(step.Name) {
				old, current = append(old, storedFile(ctx, step.Name, step.Old)), append(current, storedFile(ctx, step.Name, step.Data))
			}
		}
		before.Owners = append(before.Owners, diff.Folders(result.Settings.Name, old)...)
		after.Owners = append(after.Owners, diff.Folders(result.Settings.Name, current)...)
	}
	return diff.Compare(before, after)
}

func storedFile(ctx context.Context, name string, data []byte) diff.File {
	found := fault.Transform(ctx, []transform.File{{Name: name, Data: data}}, transform.Options{ListImages: true})
	return diff.File{Name: name, Text: yamledit.Decode(data), Images: found.Images}
}
