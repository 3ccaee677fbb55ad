package cli_test

import (
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/remote/git"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

const collidingPod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{image: 'ghcr.io/a/b:1'}, {image: 'quay.io/a/b:1'}]}}"

func TestAnArtifactWithACollisionIsNotPublished(t *testing.T) {
	root := t.TempDir()
	writeTree(t, root, map[string]string{"pod.yaml": collidingPod})
	request := job.Request{Artifact: artifactIn(t, root)}
	request.Settings.Images.Registry = "m.test"
	if result := job.Run(t.Context(), request); !result.Diagnostics.Failed() || result.Files != nil {
		t.Errorf("got %+v and %d files", result.Diagnostics, len(result.Files))
	}
	request.Settings.Ignore = []string{"image-collision"}
	if result := job.Run(t.Context(), request); len(result.Diagnostics) > 0 || len(result.Files) != 1 {
		t.Errorf("with the collision accepted, got %+v and %d files", result.Diagnostics, len(result.Files))
	}
}

// The files of a commit lie in a temporary folder, and the user's globs know nothing of that.
func TestAGlobAcceptsACollisionInACommit(t *testing.T) {
	repository := servers.NewGit(t, servers.Options{}).Create("fleet")
	repository.Commit(map[string]string{"app/pod.yaml": collidingPod})
	t.Chdir(repository.Dir)
	revision, err := job.OpenRevision(t.Context(), git.Runner{Dir: tree.Resolve("."), Environ: servers.GitEnviron()}, "HEAD", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer revision.Close()
	for glob, fails := range map[string]bool{"app/**": false, "other/**": true} {
		settings := config.Settings{Mode: config.Render, Path: []string{"app"}}
		settings.Images.Registry, settings.Ignore = "m.test", []string{"image-collision:" + glob}
		result := revision.Run(t.Context(), job.Request{Settings: settings})
		if result.Diagnostics.Failed() != fails || (len(result.Stream) == 0) != fails || fails && result.Diagnostics[0].File != "app/pod.yaml" {
			t.Errorf("%s: got %v and %q", glob, result.Diagnostics, result.Stream)
		}
	}
}
