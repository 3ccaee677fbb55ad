// Package imagescan finds the image references in a manifest, and writes the
// new names that its caller gives them.
//
// It judges a string by two things: how much its place promises (place.go,
// names.go) and how much it looks like an image (shape.go). What is known of
// particular kinds is data, in kinds.go. A wrong rewrite is worse than a miss,
// so a doubtful string is reported with a reason and left.
package imagescan
