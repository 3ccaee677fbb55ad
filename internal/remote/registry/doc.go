// Package registry talks to OCI registries: it reads artifacts, fills a mirror, and checks one.
//
// Manifests and blobs are copied byte for byte, so digests stay. A manifest is written after all that it names, and a
// tag after its manifest. So what a destination has is whole, and a run that was interrupted goes on where it stopped.
//
// Every error is a *network.Error, or that of the context.
package registry
