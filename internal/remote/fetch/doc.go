// Package fetch gets the sources that are not at hand: Git and OCI repositories, charts, and kustomize's remote
// resources. It chooses the revision as source-controller does, and keeps what it gets in a cache.
//
// Every error is a *network.Error, whose Kind tells the causes apart, or that of the context. None holds a credential.
package fetch
