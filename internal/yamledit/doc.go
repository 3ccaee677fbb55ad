// Package yamledit changes YAML and JSON text without writing it anew.
//
// [Split] cuts a stream into documents and [Parse] turns one into a tree of
// [Node]. In that tree each alias is a copy of what it refers to, so callers
// treat every place alike. They change nodes, and [Document.Edits] returns the
// smallest replacements that make the source text mean the changed tree. An
// alias is written out only if its copy has come to differ from its anchor.
package yamledit
