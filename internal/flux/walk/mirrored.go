package walk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// fetchAsFlux fetches what a source's spec in o names. If the output moves the source, it asks the mirror first, since
// that is what the cluster will read, and the origin may be out of reach. A mirror that is still to be filled is no fault.
func (v *view) fetchAsFlux(ctx context.Context, o *Object, spec *yamledit.Node, get func(url string, insecure bool) (fetch.Artifact, error)) (fetch.Artifact, error) {
	from := func(spec *yamledit.Node) (fetch.Artifact, error) {
		return get(spec.Get("url").Text(), spec.Get("insecure").Text() == "true")
	}
	moved := v.movedSpec(ctx, o, spec)
	if moved == nil {
		return from(spec)
	}
	var artifact fetch.Artifact
	host, _, _ := strings.Cut(strings.TrimPrefix(moved.Get("url").Text(), "oci://"), "/")
	earlier, isDown := v.walk.unreachable.Load(host)
	mirrorErr, _ := earlier.(error)
	if !isDown {
		artifact, mirrorErr = from(moved)
	}
	kind := network.KindOf(mirrorErr)
	if kind == network.Unreachable {
		v.walk.unreachable.Store(host, mirrorErr)
	} else if kind != network.NotFound && kind != network.NotAllowed && kind != network.Invalid {
		return artifact, mirrorErr
	}
	artifact, err := from(spec)
	if err != nil {
		return artifact, fmt.Errorf("%w; %w: %s", err, errAlsoInMirror, mirrorErr.Error())
	}
	if kind != network.NotFound && !artifact.Pinned {
		message := phrase(o.Ref()) + " is fetched from its origin, and the mirror may have another version: " + mirrorErr.Error()
		v.Faults.Warn(o.Place(spec.Get("url")), rules.Fetch, v.redact(o, message), "let this machine read the mirror, or pin the version")
	}
	return artifact, nil
}

// errAlsoInMirror marks the error of a fetch that neither the origin nor the mirror has answered. That has the kind of the origin's.
var errAlsoInMirror = errors.New("and in the mirror")

// movedSpec returns a source's spec in o as the output has it. It returns nil if the source stays, or only origins are asked.
func (v *view) movedSpec(ctx context.Context, o *Object, spec *yamledit.Node) *yamledit.Node {
	if v.walk.AsksOrigins {
		return nil
	}
	text := o.applier().document(o.Ref())
	if mirror := v.walk.options.Images; text == "" && mirror.HasMirror() { // An operator makes it, from an object that is mirrored.
		mirror.StrictImages = false
		result := fault.Transform(ctx, kustomize.AsFiles(yamledit.Formatter{}.Format(o.Node)), transform.Options{Images: mirror, Limits: v.walk.options.Limits})
		if result.Err() == nil {
			text = string(result.Files[0].Data)
		}
	}
	moved := yamledit.FirstRoot(text).Get("spec")
	moved = cmp.Or(moved.Get("chart", "spec"), moved)
	if url := moved.Get("url").Text(); !strings.HasPrefix(url, "oci://") || url == spec.Get("url").Text() {
		return nil
	}
	return moved
}
