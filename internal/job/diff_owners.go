package job

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

const doesNotBuild = "it does not build"

// place is what a job is called in a comparison. Its folder is a path from root, the top of the repository.
type place struct{ root, target, folder string }

// owner returns the starting folder, without objects. What applies it is not known, so it may prune.
func (p place) owner() diff.Owner {
	return diff.Owner{Ref: kube.Ref{Name: p.folder}, Target: p.target, Prune: true}
}

func (p place) unseen() diff.Owner {
	owner := p.owner()
	owner.Unseen = doesNotBuild
	return owner
}

// addJob adds what a job would apply to a side.
func addJob(side *diff.Side, result *Result, failed failures, at place) {
	side.Coverage = addCoverage(side.Coverage, result.Coverage)
	side.Secrets.AddAll(result.secrets)
	for _, u := range result.units {
		side.Secrets.AddAll(u.Secrets)
		side.SecretNames = append(side.SecretNames, secretNames(u)...)
	}
	switch {
	case failed.isWhole:
		side.Owners = append(side.Owners, at.unseen())
	case result.Settings.Builds():
		for _, u := range result.units {
			if !u.IsRelease() || result.Settings.Charts {
				side.Owners = append(side.Owners, ownerOf(u, at, failed.units[u]))
			}
		}
	default:
		side.Owners = append(side.Owners, diff.Folders(at.target, renderedFiles(result, at.root))...)
	}
}

// failures says how much of a job has failed.
type failures struct {
	units map[*walk.Unit]bool
	// isWhole is set if the first unit has failed, or if an error is no unit's: without a file of variables, for one, each unit has wrong values.
	isWhole bool
}

func failuresOf(result *Result) failures {
	type origin struct {
		transform.Place
		rule string
	}
	isFailure := func(d transform.Diagnostic) bool {
		return d.Severity == transform.SeverityError && d.Rule != rules.Skipped
	}
	failed, inUnit := failures{units: map[*walk.Unit]bool{}}, map[origin]bool{}
	for _, u := range result.units {
		own := u.Faults
		if u.Result != nil {
			own = slices.Concat(own, u.Result.Diagnostics)
		}
		for _, d := range own {
			if isFailure(d) {
				failed.units[u], inUnit[origin{d.Place, d.Rule}] = true, true
			}
		}
	}
	isGeneral := func(d transform.Diagnostic) bool { return isFailure(d) && !inUnit[origin{d.Place, d.Rule}] }
	failed.isWhole = len(result.units) > 0 && failed.units[result.units[0]] || slices.ContainsFunc(result.Diagnostics, isGeneral)
	return failed
}

func ownerOf(u *walk.Unit, at place, hasFailed bool) diff.Owner {
	owner := at.owner()
	owner.Cluster, owner.Objects, owner.HoldsSecret = u.Cluster, yamledit.Decode(u.Output.Data), u.Output.Secret
	if o := u.Object; o != nil {
		owner.Ref = o.Ref()
		owner.Ref.APIVersion = kube.TypeOf(o.Node).APIVersion
		owner.Prune = !u.IsKustomization() || o.Spec("prune").Text() == "true"
		owner.DeletionPolicy, owner.Suspend = o.Spec("deletionPolicy").Text(), o.Spec("suspend").Text() == "true"
	}
	if u.Parent != nil {
		owner.Home = u.Parent.Cluster
	}
	if u.Result != nil {
		owner.Images, owner.SecretFields = u.Result.Images, ownSecretFields(u)
	}
	switch {
	case hasFailed:
		owner.Unseen = doesNotBuild
	case u.Release != nil:
		addRelease(&owner, u)
	case u.IsRelease():
		owner.Unseen = "its chart is not rendered"
	case u.Skipped:
		owner.Unseen = "it is not followed"
	case u.Made.Objects > 0:
		owner.Objects, owner.HoldsSecret = string(u.Made.Data), u.Made.Secret
	}
	return owner
}

func renderedFiles(result *Result, root string) (files []diff.File) {
	changes, images := map[string][]transform.Change{}, map[string][]transform.Image{}
	for _, change := range result.Changes {
		changes[change.File] = append(changes[change.File], change)
	}
	for _, image := range result.Images {
		images[image.File] = append(images[image.File], image)
	}
	for _, output := range result.outputs {
		if output.Objects > 0 {
			files = append(files, diff.File{
				Name: tree.Shorten(root, tree.Resolve(output.Name)), Text: yamledit.Decode(output.Data), Images: images[output.Name],
				HoldsSecret: output.Secret, SecretFields: secretFields(changes[output.Name]),
			})
		}
	}
	return files
}
