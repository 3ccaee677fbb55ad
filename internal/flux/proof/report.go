package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
)

const useBuild = "use %s, which mirrors after kustomize has run"

// trial is a target with all the edits of its build, and its verdict.
type trial struct {
	*target
	edits []*edit
	verdict
}

// report names each entry once.
func (p *prover) report(trials []*trial) (faults fault.List) {
	// A base has fewer edits than its overlays, and so is the first to be blamed for what they inherit.
	trials = slices.SortedStableFunc(slices.Values(trials), func(a, b *trial) int { return cmp.Compare(len(a.edits), len(b.edits)) })
	isSecret := slices.ContainsFunc(p.rendered.result.Files, func(file transform.Output) bool { return file.Secret })
	blamed, proved, obstacles := map[*edit]bool{}, map[*edit]bool{}, map[*edit]fault.List{}
	fail := func(e *edit, message string) {
		if !blamed[e] {
			blamed[e] = true
			faults.Error(e.place, rules.RenderDiffers, message, useBuild, advice.Command("build", ""))
		}
	}
	for _, t := range trials {
		for _, e := range t.edits {
			proved[e] = proved[e] || t.obstacle == nil
			if obstacles[e] == nil {
				obstacles[e] = t.obstacle
			}
		}
		if t.failure != nil {
			fail(blame(t.edits, difference{key: "test"}), "with the images mirrored first, kustomize fails"+cause(t.failure, isSecret))
		}
		for _, d := range t.differences {
			fail(blame(t.edits, d), "with the images mirrored first, kustomize gives "+d.describe(isSecret))
		}
	}
	for _, t := range p.targets {
		// A component acts on what each of its users gives it, so one proof does not serve for all.
		i := slices.IndexFunc(t.own, func(e *edit) bool { return !proved[e] || t.isComponent && obstacles[e] != nil })
		if i < 0 {
			continue
		}
		why := "no kustomization in the input uses this component"
		if obstacle := obstacles[t.own[i]]; obstacle != nil {
			why = "the input does not build by itself" + cause(obstacle, isSecret)
		}
		faults.Warn(t.own[i].place, rules.ImageLeft, "it is not proved that this does the same to mirrored images, since "+why,
			"render all that the build takes in, or "+useBuild, advice.Command("build", ""))
	}
	return faults
}

// cause quotes the first of a build's errors, unless that may show something made from a secret.
func cause(faults fault.List, isSecret bool) string {
	if isSecret || len(faults) == 0 {
		return ""
	}
	first := faults[0]
	if first.Rule == rules.BuildPath { // Its own words are about an artifact.
		first.Message = "what this names is not among the files that are rendered"
	}
	if first.Line == 0 {
		return ": " + first.Message
	}
	return ": " + first.Position() + ": " + first.Message
}

func (d difference) describe(isSecret bool) string {
	if isSecret || d.isInSecret {
		return "another result, which is not shown since it may be secret"
	}
	// Of a text, the first line that differs is enough.
	built, rendered := strings.Split(d.built, "\n"), strings.Split(d.rendered, "\n")
	for len(built) > 1 && len(rendered) > 1 && built[0] == rendered[0] {
		built, rendered = built[1:], rendered[1:]
	}
	return fmt.Sprintf("%s in place of %s for %s", shown(rendered[0]), shown(built[0]), strings.TrimSpace(d.object+" "+d.field))
}

func shown(value string) string {
	if value == "" {
		return "nothing"
	}
	return strconv.Quote(fmt.Sprintf("%.200s", value))
}
