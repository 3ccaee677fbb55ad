// Package chart renders a HelmRelease as helm-controller would, lists the images
// that it runs, and finds the proved change that moves them to the mirror.
//
// Load or Unpack reads a chart, Render does the rest in a worker, and
// Change.ApplyTo or Change.Rewrite edits the release. Nothing here reaches the
// network or a cluster: the caller supplies what lies outside the chart.
// A program that calls Render must pass Task to worker.Serve.
package chart
