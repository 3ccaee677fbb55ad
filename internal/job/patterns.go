package job

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/transform"
)

// checkPatterns warns of each pattern in a policy that matches an image, while no pattern of its list matches that image
// in the mirror. A check of signatures would then end in silence, and a list of allowed registries would refuse the pod.
func checkPatterns(images []transform.Image) (faults fault.List) {
	var patterns, moved []transform.Image
	expressions, lists := map[transform.Image]*regexp.Regexp{}, map[transform.Place][]*regexp.Regexp{}
	for _, image := range images {
		if expression := useOf(image).Pattern(); expression != nil {
			patterns, expressions[image] = append(patterns, image), expression
			lists[listOf(image.Place)] = append(lists[listOf(image.Place)], expression)
		}
	}
	if patterns == nil {
		return nil
	}
	isSeen := map[string]bool{}
	for _, image := range images {
		if image.Mirror != "" && !image.Selector && image.Kind == "" && !isSeen[image.Reference] { // No pod runs a source.
			moved, isSeen[image.Reference] = append(moved, image), true
		}
	}
	before, after := make([][]string, len(moved)), make([][]string, len(moved))
	for i, image := range moved {
		before[i], after[i] = imagescan.Spellings(image.Reference), imagescan.Spellings(image.Mirror)
	}
	for _, pattern := range patterns {
		for i, image := range moved {
			matchesAfter := func(other *regexp.Regexp) bool { return slices.ContainsFunc(after[i], other.MatchString) }
			if slices.ContainsFunc(before[i], expressions[pattern].MatchString) && !slices.ContainsFunc(lists[listOf(pattern.Place)], matchesAfter) {
				faults.Warn(pattern.Place, rules.PolicyPattern,
					fmt.Sprintf("the pattern %s matches %s, and no longer does once that is %s", pattern.Reference, image.Reference, image.Mirror),
					"add a pattern for the mirror's names beside it; if the policy is only about the origin, %s", advice.Pass("ignore", rules.PolicyPattern))
				break
			}
		}
	}
	return faults.WithoutRepeats()
}

// itemOfList matches the end of the path of a pattern that is an item of a list, or the one field that names it in such an item.
var itemOfList = regexp.MustCompile(`\[\d+\](\.glob|\.name)?$`)

// listOf returns a place that the patterns of one list share.
func listOf(place transform.Place) transform.Place {
	return transform.Place{File: place.File, Object: place.Object, Field: itemOfList.ReplaceAllString(place.Field, "")}
}
