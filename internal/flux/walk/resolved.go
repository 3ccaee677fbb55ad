package walk

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/remote/fetch"
)

// Resolved is the tag that a fetch has chosen for a range of versions.
type Resolved struct {
	// Source is the name of the object with the URL. Repository is that URL without oci://, with the name of a chart if there is one.
	Source, Repository string
	Range, Tag         string
}

// resolved notes what came of a fetch, unless it failed, is not from a registry, or may be secret.
func (v *view) resolved(from *Object, url, versions string, artifact fetch.Artifact) {
	repository, isOCI := strings.CutPrefix(strings.TrimRight(url, "/"), "oci://")
	if isOCI && artifact.Digest != "" && artifact.Version != "" && !v.Secrets.In(versions) && !from.holdsSecret(from.Spec("ref")) {
		v.Resolved = append(v.Resolved, Resolved{from.Ref().Name, repository, versions, strings.ReplaceAll(artifact.Version, "+", "_")})
	}
}
