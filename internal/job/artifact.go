package job

import (
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/live"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/input/config"
)

// Artifact is the input of a job that runs in a cluster.
type Artifact struct {
	// Root is the folder that holds the source's files. Diagnostics name files from there.
	Root string
	// Build, if set, has the path and the build fields of a Flux Kustomization's spec.
	Build   *yamledit.Node
	Cluster live.Cluster
}

// RunArtifact works a job out for a caller that stores Outcome.Files itself.
// It takes only the options from the settings, and their schema paths from the root.
func RunArtifact(settings config.Settings, artifact Artifact) *Outcome {
	settings.Root, settings.Mode, settings.Path = artifact.Root, config.Render, []string{artifact.Root}
	if artifact.Build != nil {
		settings.Mode, settings.Path = config.Build, nil
	}
	settings.Schema = slices.Clone(settings.Schema)
	for i, path := range settings.Schema {
		settings.Schema[i] = filepath.Join(artifact.Root, filepath.Clean("/"+path))
	}
	return (&Outcome{Settings: settings, artifact: &artifact}).run(Host{Seals: true})
}

// Objects lists the objects in the output of RunArtifact, as far as its files spell them out.
func (o *Outcome) Objects() []kube.Ref { return o.manifests().Refs() }

// ObjectCount counts the objects that the output holds or generates.
func (o *Outcome) ObjectCount() (count int) {
	for _, output := range o.outputs {
		count += output.Objects
	}
	return count
}

// base returns the folder that diagnostics name files from, or "" for the working directory.
func (o *Outcome) base() string {
	if o.artifact == nil {
		return ""
	}
	return o.artifact.Root
}

// isStream reports whether the manifests go into Stream, and not into files.
func (o *Outcome) isStream() bool { return o.Settings.Output == "" && o.artifact == nil }
