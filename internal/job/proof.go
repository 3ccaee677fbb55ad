package job

import (
	"context"

	"github.com/flux-transform/flux-transform/internal/flux/proof"
)

// vouch checks, before anything is planned, that the output runs the right images and that the mirror has them.
func vouch(ctx context.Context, request Request, p producer, result *Result) {
	proved := p.prove(ctx)
	if request.Artifact != nil { // Its diagnostics name no file on this disk.
		result.Diagnostics = append(result.Diagnostics, proved.Faults...)
	} else {
		result.report(proved.Faults)
	}
	if request.Settings.VerifyImages && !result.Diagnostics.Failed() {
		result.report(verify(ctx, request, inventoryOf(result, proved)))
	}
}

func (r *render) prove(ctx context.Context) proof.Outcome {
	if r.Settings.Split { // The output has no kustomization.
		return proof.Outcome{}
	}
	return proof.Render(ctx, r.Workers, r.entries, r.options)
}

func (*build) prove(context.Context) proof.Outcome { return proof.Outcome{} }
