// Package artifact moves archives: it downloads and unpacks those of Flux's
// sources, and packs, stores and serves our own.
//
// Its folder may be wiped, filled or damaged at any time. Nothing that is read
// from there is trusted before it has been checked.
package artifact
