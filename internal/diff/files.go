package diff

import (
	"context"
	"path"
	"path/filepath"
	"sync"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/report"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Differences compares the objects in the output folders with those that replace them.
func Differences(ctx context.Context, all job.Results) Result {
	before, after := Side{Secrets: fileSecrets(all).Values}, Side{}
	for _, result := range all {
		target := result.Settings.Name
		var old, current []Owner
		for _, step := range (job.Results{result}).Steps() {
			if !step.Secret && layout.HasManifestExtension(step.Name) {
				old, current = append(old, storedFile(ctx, target, step.Name, step.Old)), append(current, storedFile(ctx, target, step.Name, step.Data))
			}
		}
		before.Owners = append(before.Owners, byFolder(old)...)
		after.Owners = append(after.Owners, byFolder(current)...)
	}
	return Compare(before, after)
}

func storedFile(ctx context.Context, target, name string, data []byte) Owner {
	found := fault.Transform(ctx, []transform.File{{Name: name, Data: data}}, transform.Options{ListImages: true})
	return Owner{Ref: kube.Ref{Name: name}, Target: target, Objects: yamledit.Decode(data), Images: found.Images}
}

// StepDiffs returns a function that gives the diff of a step. Where the lines of a file may show a secret, it gives the masked
// fields of its objects instead.
func StepDiffs(all job.Results) func(outdir.Step) string {
	readSecrets := sync.OnceValue(func() *secret.Files { return fileSecrets(all) })
	return func(step outdir.Step) string {
		if step.Secret || step.Action == outdir.Remove {
			return step.Diff()
		}
		secrets, old, current := readSecrets(), yamledit.Decode(step.Old), yamledit.Decode(step.Data)
		if old == current || !secrets.In(step.Name, old) && !secrets.In(step.Name, current) {
			return step.Diff()
		}
		side := func(text string) Side {
			return Side{Owners: byFolder([]Owner{{Ref: kube.Ref{Name: step.Name}, Objects: text}}), Secrets: secrets.Values}
		}
		step.Secret, step.NamedAfterObject = true, false // Its name holds no secret variable.
		return step.Diff() + Compare(side(old), side(current)).Fields()
	}
}

// fileSecrets finds the secrets in the output, and in the files that it replaces.
func fileSecrets(all job.Results) *secret.Files {
	secrets := &secret.Files{}
	for _, result := range all {
		if result.Plan == nil || len(result.Plan.Steps) == 0 {
			continue
		}
		folder := filepath.ToSlash(result.Settings.Output)
		for _, file := range result.Plan.Files {
			secrets.Add(path.Join(folder, file.Name), yamledit.Decode(file.Data))
		}
		for _, step := range result.Plan.StepsIn(folder) {
			secrets.Add(step.Name, yamledit.Decode(step.Old))
		}
	}
	return secrets
}

// Files returns the steps of all jobs as a report has them.
func Files(all job.Results, withDiffs bool) []report.File {
	var files []report.File
	diffOf := StepDiffs(all)
	for _, step := range all.Steps() {
		file := report.File{Name: step.ShownName(), Action: string(step.Action)}
		if withDiffs {
			file.Diff = diffOf(step)
		}
		files = append(files, file)
	}
	return files
}
