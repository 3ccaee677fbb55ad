package job

import "github.com/flux-transform/flux-transform/internal/flux/walk"

type (
	// Supplier is the cluster that the releases in an Artifact get their charts and values from.
	Supplier = walk.Supplier
	// ChartOrder asks a Supplier for a chart.
	ChartOrder = walk.ChartOrder
	// ChartSupply is its answer.
	ChartSupply = walk.ChartSupply
)

// TakeChartsFrom sets Charts.
func (a *Artifact) TakeChartsFrom(s Supplier) { a.Charts = walk.Supplied(s) }
