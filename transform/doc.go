// Package transform substitutes Flux's ${VAR} placeholders in Kubernetes YAML
// and JSON without losing types, and points images at a mirror.
//
// Each result takes the type that its field has in the object's schema, or
// else the one that the author's quotes or tag imply. A value is always data:
// whatever it holds, it cannot add a key or a document.
//
// Only the bytes that must change do. Comments, order, quotes, anchors and
// line ends stay as they are.
//
// The package does no I/O. Faults in the input are not Go errors but
// [Diagnostic] values in the [Result], all of a run together. If one of them
// is an error, the result has no output at all.
package transform
