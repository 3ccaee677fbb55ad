package proof

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

const useBuild = "use %s, which mirrors after kustomize has run"

// trial is a target with all the edits of its build, and its verdict.
type trial struct {
	*target
	edits []*edit
	// isChild is set for a Flux Kustomization as another build has changed it.
	isChild bool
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
	unproved := func(e *edit, why string) {
		faults.Warn(e.place, rules.ImageLeft, "it is not proved that this does the same to mirrored images, since "+why,
			"render all that the build takes in, or "+useBuild, advice.Command("build", ""))
	}
	for _, t := range trials {
		if t.isChild && t.obstacle != nil && slices.ContainsFunc(t.own, isCertain) {
			unproved(blame(t.edits, difference{key: "images"}), "a Kustomization that it changes does not build by itself"+cause(t.obstacle, isSecret))
		}
		for _, e := range t.edits {
			proved[e] = proved[e] || t.obstacle == nil
			if obstacles[e] == nil && !t.isChild {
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
		if t.isForeign {
			faults = append(faults, p.movedSelectors(t)...)
			continue
		}
		// A component acts on what each of its users gives it, so one proof does not serve for all.
		i := slices.IndexFunc(t.own, func(e *edit) bool { return isCertain(e) && (!proved[e] || t.isComponent && obstacles[e] != nil) })
		if i < 0 {
			continue
		}
		why := "no kustomization in the input uses this component"
		if obstacle := obstacles[t.own[i]]; obstacle != nil {
			why = "the input does not build by itself" + cause(obstacle, isSecret)
		}
		unproved(t.own[i], why)
	}
	return faults.WithoutRepeats()
}

func isCertain(e *edit) bool { return !e.isGuess }

// movedSelectors warns of the entries that render has moved with this tree's images, although they select in another source.
func (p *prover) movedSelectors(t *target) (faults fault.List) {
	before, after := t.flux(p.original), t.flux(p.rendered)
	if before == nil || after == nil {
		return nil
	}
	for i, entry := range before.Object.Get("spec", "images").Items() {
		name := entry.Get("name")
		_, err := p.known.mirror.Rewrite(item(after.Object.Get("spec", "images"), i).Get("name").Text())
		if _, errBefore := p.known.mirror.Rewrite(name.Text()); errBefore == nil && errors.Is(err, images.ErrMirrored) {
			faults.Warn(before.Locate(name), rules.ImageLeft, "this entry moves with the images of the input, and its Kustomization seems to read another source",
				"if that source is not mirrored too, "+useBuild, advice.Command("build", ""))
		}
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
