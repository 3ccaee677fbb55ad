package cli_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/worker"
)

// The sidecar's render is proved too, and only an edit with a mirror needs a worker.
func TestOnlyAnEditedArtifactIsBuilt(t *testing.T) {
	workers := worker.NewPool(1)
	defer workers.Close()
	render := func(host job.Host, registry, edits string) *job.Result {
		root := t.TempDir()
		writeTree(t, root, map[string]string{
			"app/kustomization.yaml": "resources: [pod.yaml]\n" + edits,
			"app/pod.yaml":           "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{image: busybox}, {image: docker.io/busybox}]}}",
		})
		request := job.Request{Host: host, Artifact: artifactIn(t, root)}
		request.Settings.Images.Registry = registry
		return job.Run(t.Context(), request)
	}
	const widens = "images: [{name: busybox, newTag: '2'}]"

	refused := render(job.Host{Workers: workers}, "m.test", widens)
	if d := refused.Diagnostics; len(d) != 1 || d[0].Rule != rules.RenderDiffers || !strings.HasPrefix(d[0].Position(), "app/kustomization.yaml:2:") || refused.Files != nil {
		t.Errorf("got %v and %d files", d, len(refused.Files))
	}
	for _, result := range []*job.Result{render(job.Host{}, "", widens), render(job.Host{}, "m.test", "namePrefix: a-")} {
		if len(result.Diagnostics) > 0 || len(result.Files) != 2 {
			t.Errorf("got %v and %d files", result.Diagnostics, len(result.Files))
		}
	}
}

func artifactIn(t *testing.T, dir string) *job.Artifact {
	t.Helper()
	files, err := source.Open(dir, source.Packing{IsDone: true})
	if err != nil {
		t.Fatal(err)
	}
	return &job.Artifact{Root: dir, Files: files}
}
