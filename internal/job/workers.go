package job

import (
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/generate"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/worker"
)

// ServeWorker turns the process into a worker if it was started as one. Call it first in main.
func ServeWorker() { worker.Serve(kustomize.Task, generate.Templates.Task, chart.Task()) }
