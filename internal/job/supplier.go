package job

import "github.com/flux-transform/flux-transform/internal/flux/cluster"

type (
	// Supplier is the cluster that the releases in an Artifact get their charts and values from.
	Supplier = cluster.Supplier
	// ChartOrder asks a Supplier for a chart.
	ChartOrder = cluster.ChartOrder
	// ChartSupply is its answer.
	ChartSupply = cluster.ChartSupply
)

// TakeChartsFrom sets Charts.
func (a *Artifact) TakeChartsFrom(s Supplier) { a.Charts = cluster.Supplied(s) }
