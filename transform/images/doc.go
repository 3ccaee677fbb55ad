// Package images decides where an image is pulled from.
//
// A [Mirror] replaces the host of a reference with a prefix, or puts the
// prefix before a name that has no host. The tag and the digest never change.
// A reference that already starts with one of the mirror's prefixes is left,
// so a second run changes nothing.
package images
