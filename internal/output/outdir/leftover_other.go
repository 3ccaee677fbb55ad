//go:build !linux && !darwin

package outdir

// Without locks, the stage of a killed run cannot be told from that of a running one, so both stay.

func claim(string) (release func(), ok bool) { return func() {}, false }

func removeLeftovers(string) {}
