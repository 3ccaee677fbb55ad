package vars

import "github.com/flux-transform/flux-transform/transform"

// WithSeal returns options with sealing on if it is the default, they substitute, and they leave nothing to Flux.
func WithSeal(options transform.Options, byDefault bool) transform.Options {
	options.Seal = options.Seal || byDefault && options.Always && options.Undefined != transform.UndefinedKeep
	return options
}
