// Package live takes values from the fields of other objects: those of a
// cluster, of a file, or of the output itself.
//
// A job transforms its input in passes. The first looks nothing up, and so
// shows which object needs which. Each later one has the answers to what the
// one before asked, until no answer changes. Input without live values takes one pass.
package live
