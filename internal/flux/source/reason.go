package source

import "github.com/flux-transform/flux-transform/internal/files/tree"

// Reason says why source-controller does not pack a file. It follows the file's name in a sentence.
type Reason string

// The reasons.
const (
	InSourceignore Reason = "is listed in .sourceignore"
	InSpecIgnore   Reason = "is listed in spec.ignore of its source"
	IgnoredByGit   Reason = tree.IgnoredByGit
	NotSparse      Reason = "lies outside spec.sparseCheckout of its source"
	OfGit          Reason = "belongs to Git"
	ByDefault      Reason = "is of a sort that Flux leaves out by default"
	ByGenerator    Reason = "is of a sort that an ArtifactGenerator always leaves out"
	Link           Reason = "is a symbolic link, or lies behind one"
	InSubmodule    Reason = "lies in a Git submodule, and its source has no recurseSubmodules"
)

// IsChosen tells what users have ruled out themselves from what may surprise them.
func (r Reason) IsChosen() bool {
	return r == InSourceignore || r == InSpecIgnore || r == IgnoredByGit || r == NotSparse
}

// Fix says how to get the file into the artifact.
func (r Reason) Fix() string {
	switch r {
	case InSourceignore, InSpecIgnore:
		return "remove it from there or from here"
	case IgnoredByGit:
		return tree.IgnoredByGitFix
	case NotSparse:
		return "add its folder there"
	case ByDefault:
		return "write a .sourceignore or spec.ignore with any pattern, which replaces the defaults"
	case Link:
		return "name its target in a kustomization, or replace it by a copy"
	case InSubmodule:
		return "set spec.recurseSubmodules in the GitRepository"
	default:
		return "rename it"
	}
}
