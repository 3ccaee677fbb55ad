package walk

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/outdir"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/transform"
)

// Rendering is a SourceTransform with what it reads.
type Rendering struct {
	Object *Object
	Files  *source.Source
	// Variables has the values of its substitute and substituteFrom. It is nil if it has neither.
	Variables map[string]transform.Variable
	// KeepsUndefined leaves placeholders whose values are not in Git.
	KeepsUndefined bool
	// Around has other sources, charts and their values.
	Around *Surroundings
}

// Renderer does what the sidecar does with a SourceTransform. If there is no error, the files are its artifact.
type Renderer func(context.Context, Rendering) ([]outdir.File, *transform.Result)

// makeTransform gives the artifact of a SourceTransform.
func (v *view) makeTransform(ctx context.Context) {
	w := v.walk
	var fields []string
	for field := range v.Object.Spec().Entries() {
		if field.Value != "substitute" {
			fields = append(fields, field.Value)
		}
	}
	o := v.settled(fields...)
	if o == nil {
		return
	}
	v.Object, v.promises = o, []key{v.here(named(artifactKind, o.key.Namespace, o.key.Name))}
	rendering := Rendering{Object: o, Around: &Surroundings{view: v}, Files: v.source(ctx, cmp.Or(o.Spec("sourceRef"), o.Node))}
	if rendering.Files == nil {
		return
	}
	v.readVariables(o.Spec(), nil)
	if v.waits() || v.Faults.Failed() {
		return
	}
	vars.AddSecrets(&v.Secrets, v.Variables.Values)
	if o.Spec("substitute") != nil || o.Spec("substituteFrom") != nil {
		rendering.Variables = v.Variables.Values
	}
	// After a relink, nobody would fill in what is left.
	rendering.KeepsUndefined = w.options.Undefined == transform.UndefinedKeep && w.Relink == nil && v.Variables.IsPartial()
	files, result := w.Render(ctx, rendering)
	if v.waits() {
		return
	}
	if !rendering.KeepsUndefined {
		v.Variables.Explain(result, w.options.Always)
	}
	if !v.takeDiagnostics(result.Diagnostics) {
		return
	}
	for _, image := range result.Images {
		image.Place = o.Place(o.Spec("images"))
		v.Upstream = append(v.Upstream, image)
	}
	artifact := source.Empty()
	for _, file := range files {
		// A file that kept its place is named as its original, whose lines it still has.
		original, err := rendering.Files.Stat(file.Name)
		if err != nil || !o.Spec("build").IsNull() {
			original.Path = filepath.Join(w.Builder.Base, "@"+o.key.Name, file.Name)
		}
		if err := artifact.Add(file.Name, source.File{File: file, Path: original.Path}.WithData(file.Data)); err != nil {
			v.Faults.Error(o.Place(), rules.Generator, err.Error(), "")
		}
		v.isSecret = v.isSecret || file.Secret
	}
	v.isPending = v.isPending || rendering.KeepsUndefined
	v.giveArtifact(o.key.Name, artifact, o.Node)
}

// takeDiagnostics adds the diagnostics of a render, and reports whether it has made an artifact. A value that only the cluster has is no fault of the repository.
func (v *view) takeDiagnostics(diagnostics fault.List) bool {
	for _, d := range diagnostics.Errors() {
		switch {
		case d.Rule == rules.Waiting:
			v.skip(nil, "a live value is only in the cluster: "+d.Message, "pass the object with %s", advice.Option("objects", "FILE"))
		case d.Rule == rules.NotInGit, d.Rule == rules.Undefined && v.Variables.MayBeSet(d.Variable):
			v.skip(nil, d.Message, "pass its value (%s, %s)", outsideTerms[:2]...)
		default:
			continue
		}
		return false
	}
	v.Faults = append(v.Faults, diagnostics...)
	return !diagnostics.Failed()
}
