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
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

const useBuild = "use %s, which mirrors after kustomize has run"

// report returns an error for each entry that makes the builds differ, and a warning for each target that could not be compared.
func (p *prover) report(trials []*trial) (faults fault.List) {
	// A base comes before its overlays, so that what they inherit is described as the base has it.
	trials = slices.SortedStableFunc(slices.Values(trials), func(a, b *trial) int { return cmp.Compare(len(a.reached), len(b.reached)) })
	isSecret := slices.ContainsFunc(p.result(rendered).Files, func(file transform.Output) bool { return file.Secret })
	blamed, proved, obstacles := map[*edit]bool{}, map[*target]bool{}, map[*target]fault.List{}
	fail := func(e *edit, message string) {
		if !blamed[e] {
			blamed[e] = true
			faults.Error(e.place, rules.RenderDiffers, "with the images mirrored first, kustomize "+message, useBuild, advice.Command("build", ""))
		}
	}
	unproved := func(e *edit, why string) {
		faults.Warn(e.place, rules.ImageLeft, "it is not proved that this entry does the same to mirrored images, since "+why,
			"render all that the build takes in, or "+useBuild, advice.Command("build", ""))
	}
	for _, t := range trials {
		edits := editsOf(t.reached)
		if t.isChild && t.obstacle != nil && slices.ContainsFunc(t.edits, needsProof) {
			unproved(blame(edits, "images"), "a Kustomization that it changes does not build by itself"+cause(t.obstacle, isSecret))
		}
		for _, reached := range t.reached {
			proved[reached] = proved[reached] || t.obstacle == nil
			if obstacles[reached] == nil && !t.isChild {
				obstacles[reached] = t.obstacle
			}
		}
		if t.failure != nil {
			fail(blame(edits, "test"), "fails"+cause(t.failure, isSecret))
		}
		for _, d := range t.differences {
			fail(blame(edits, imageref.Of(cmp.Or(d.unmirrored, d.rendered)).Path), "gives "+d.describe(isSecret))
		}
	}
	for _, t := range p.targets {
		switch i := slices.IndexFunc(t.edits, needsProof); {
		case t.isForeign:
			faults = append(faults, p.movedSelectors(t)...)
		case i < 0:
		// A component acts on what each of its users gives it, so one proof does not serve for all.
		case obstacles[t] != nil && (t.isComponent || !proved[t]):
			unproved(t.edits[i], "the input does not build by itself"+cause(obstacles[t], isSecret))
		case !proved[t]:
			unproved(t.edits[i], "no kustomization in the input uses this component")
		}
	}
	return faults.WithoutRepeats()
}

func needsProof(e *edit) bool { return e.needsProof }

// blame chooses the line to report: the first edit that mentions a word, or else the first that can act on any image.
func blame(edits []*edit, word string) *edit {
	i := slices.IndexFunc(edits, func(e *edit) bool { return strings.Contains(e.text, word) })
	if i < 0 {
		i = slices.IndexFunc(edits, func(e *edit) bool { return !e.isImages })
	}
	return edits[max(i, 0)]
}

// movedSelectors warns of the entries that render has moved with this tree's images, although they select in another source.
func (p *prover) movedSelectors(t *target) (faults fault.List) {
	before, after := t.flux(original), t.flux(rendered)
	if after == nil {
		return nil
	}
	for i, entry := range before.Object.Get("spec", "images").Items() {
		name := entry.Get("name")
		_, err := p.accepted.mirror.Rewrite(children(after.Object.Get("spec", "images"))[strconv.Itoa(i)].Get("name").Text())
		if _, errBefore := p.accepted.mirror.Rewrite(name.Text()); errBefore == nil && errors.Is(err, images.ErrMirrored) {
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
