// Package schema knows the type of each field of a Kubernetes object.
//
// Every built-in Kubernetes kind, every Flux kind and Gateway API are
// embedded, and nothing is ever fetched. A [Catalog] adds more, from
// CustomResourceDefinitions or JSON schemas. A kind that nobody knows still
// has typed object metadata.
package schema

//go:generate go -C ../../tools/schemagen run . ../../transform/schema/builtin.txt
