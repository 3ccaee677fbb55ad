package proof

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// Outcome is the result of comparing a tree's builds. It is zero if nothing had to be built.
type Outcome struct {
	// Faults has an error where rendering would change a build, and a warning where that cannot be told.
	Faults fault.List

	// images are those of the outermost builds, and isBuilt has the paths of the files that went into them.
	images  []transform.Image
	isBuilt map[string]bool
}

func (p *prover) conclude(trials []*trial) Outcome {
	outcome := Outcome{Faults: p.report(trials), isBuilt: map[string]bool{}}
	isUsed := map[string]bool{}
	for _, t := range trials {
		if t.obstacle != nil || t.failure != nil {
			continue
		}
		for _, reached := range p.reach(t.target) {
			outcome.isBuilt[reached.file] = outcome.isBuilt[reached.file] || reached.flux == nil
			for _, name := range reached.uses {
				isUsed[name] = true
			}
		}
	}
	for _, entry := range p.entries {
		outcome.isBuilt[entry.Path] = outcome.isBuilt[entry.Path] || isUsed[entry.Name]
	}
	for _, t := range trials {
		if t.flux != nil || !isUsed[t.dir] {
			outcome.images = append(outcome.images, t.images...)
		}
	}
	return outcome
}

// Beyond returns the mirrored references that kustomize puts together, and so are not among those of the files.
func (o Outcome) Beyond(written []transform.Image) []transform.Image {
	isListed := map[string]bool{}
	for _, image := range written {
		isListed[image.Reference] = isListed[image.Reference] || image.Mirror != "" && !image.Partial
	}
	return slices.DeleteFunc(slices.Clone(o.images), func(image transform.Image) bool {
		if image.Mirror == "" || image.Partial || isListed[image.Reference] {
			return true
		}
		isListed[image.Reference] = true
		return false
	})
}

// Replaces reports whether a reference goes into builds, and comes out of none of the outermost.
func (o Outcome) Replaces(written transform.Image) bool {
	return o.isBuilt[written.File] && !slices.ContainsFunc(o.images, func(image transform.Image) bool { return image.Mirror == written.Mirror })
}
