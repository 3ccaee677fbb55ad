package job

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/flux/cluster"
	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/internal/output/diff"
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
func addJob(side *diff.Side, result *Result, at place) {
	side.Coverage = addCoverage(side.Coverage, result.Coverage)
	side.Secrets.AddAll(result.secrets)
	for _, u := range result.units {
		side.Secrets.AddAll(u.Secrets)
	}
	switch failed, isWhole := failedUnits(result); {
	case isWhole:
		side.Owners = append(side.Owners, at.unseen())
	case result.Settings.Builds():
		travel, homes := secretsTravel(result), homesOf(result.units)
		for _, u := range result.units {
			owner := ownerOf(u, at, failed[u], travel)
			owner.Home = homes[u]
			side.Owners = append(side.Owners, owner)
		}
	default:
		side.Owners = append(side.Owners, diff.Folders(at.target, renderedFiles(result, at.root))...)
	}
}

// failedUnits returns the units that have an error. The whole job has failed if the first has, or if
// an error is no unit's: without a file of variables, for one, each unit has wrong values.
func failedUnits(result *Result) (failed map[*cluster.Unit]bool, isWhole bool) {
	isClaimed := map[string]bool{} // By each error of the job.
	for _, d := range result.Diagnostics.Errors() {
		if d.Rule != rules.Skipped {
			isClaimed[d.Error()] = false
		}
	}
	failed = map[*cluster.Unit]bool{}
	for _, u := range result.units {
		own := slices.Clone(u.Faults)
		if u.Result != nil {
			own = append(own, u.Result.Diagnostics...)
		}
		for _, d := range own {
			if _, isError := isClaimed[d.Error()]; isError {
				failed[u], isClaimed[d.Error()] = true, true
			}
		}
	}
	for _, claimed := range isClaimed {
		isWhole = isWhole || !claimed
	}
	return failed, isWhole || len(result.units) > 0 && failed[result.units[0]]
}

func ownerOf(u *cluster.Unit, at place, hasFailed, secretsTravel bool) diff.Owner {
	owner := at.owner()
	if o := u.Object; o != nil {
		owner.Ref = o.Ref()
		owner.Ref.APIVersion = kube.TypeOf(o.Node).APIVersion
		owner.Prune = !u.IsKustomization() || o.Spec("prune").Text() == "true"
		owner.DeletionPolicy, owner.Suspend = o.Spec("deletionPolicy").Text(), o.Spec("suspend").Text() == "true"
	}
	owner.Cluster = u.Cluster
	switch {
	case u.Skipped:
		owner.Unseen = "it is not followed"
	case hasFailed:
		owner.Unseen = doesNotBuild
	case owner.Ref.Kind == "ResourceSet":
		owner.Partial = "of what it makes, only the contents of Kustomizations are compared"
	}
	owner.Objects, owner.HoldsSecret = yamledit.Decode(u.Output.Data), u.Output.Secret
	if u.Result == nil {
		return owner
	}
	owner.Images = u.Result.Images
	if u.Object == nil || !secretsTravel {
		owner.SecretFields = secretFields(u.Result.Changes)
	}
	return owner
}

// homesOf returns the cluster that holds each unit's own object: that to which its parent applies it.
func homesOf(units []*cluster.Unit) map[*cluster.Unit]string {
	homes, appliedTo := map[*cluster.Unit]string{}, map[kube.Ref][]string{}
	for _, u := range units { // Parents come first.
		if u.Object != nil {
			ref := u.Object.Ref()
			unplaced := kube.Ref{Group: ref.Group, Kind: ref.Kind, Name: ref.Name}
			if len(appliedTo[ref]) == 0 {
				ref = unplaced
			}
			if clusters := appliedTo[ref]; len(clusters) > 0 {
				homes[u], appliedTo[ref] = clusters[0], clusters[1:]
			}
		}
		for _, name := range u.Names {
			appliedTo[name.Key()] = append(appliedTo[name.Key()], u.Cluster)
		}
	}
	return homes
}

// secretsTravel reports whether a secret went into what shapes another unit, such as the patches of a
// Kustomization. It then reaches objects by no variable, and no change says where.
func secretsTravel(result *Result) bool {
	kinds := map[string]bool{"ResourceSetInputProvider": true}
	for _, u := range result.units {
		if u.Object == nil {
			continue
		}
		kinds[u.Object.Ref().Kind] = true
		// An artifact that another unit made may hold that unit's secrets.
		if u.Object.Spec("sourceRef", "kind").Text() == "ExternalArtifact" && u.Output.Secret {
			return true
		}
	}
	return slices.ContainsFunc(result.Changes, func(change transform.Change) bool {
		kind, _, _ := strings.Cut(change.Object, "/")
		return change.Secret && kinds[kind] && !strings.HasPrefix(change.Field, "spec.postBuild.")
	})
}

func secretFields(changes []transform.Change) (fields []string) {
	for _, change := range changes {
		if change.Secret {
			fields = append(fields, change.Field)
		}
	}
	return fields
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
