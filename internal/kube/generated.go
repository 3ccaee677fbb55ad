package kube

import "regexp"

var generatorHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// WithoutHash returns the name of a ConfigMap or Secret without the hash of its content that a generator adds.
func WithoutHash(name string) string { return generatorHash.ReplaceAllString(name, "") }
