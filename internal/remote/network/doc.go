// Package network is what all that talks to a server shares: the kinds of failure, retries, timeouts, and where the
// machine keeps its settings.
package network
