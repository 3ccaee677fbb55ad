// Package layout works out what each file of a tree is to kustomize.
//
// It follows the kustomization files without building them: which files are
// resources, patches or generator inputs, what each patch is applied to, and
// which opt-outs an object will have once it is built.
package layout
