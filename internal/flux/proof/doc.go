// Package proof checks that mirroring a tree file by file does not change what kustomize makes of it.
//
// kustomize selects images by name, copies them and edits parts of them, in more ways than a
// transform of single files can foresee. So wherever a build may do that, the tree is built
// twice: as it was, with the transform after the build, and as it is rendered. The two must
// agree. A tree without such entries is never built.
package proof
