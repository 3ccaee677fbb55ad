package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/report"
)

const (
	// minRepeats is the number of objects from which one change is said once.
	minRepeats = 3
	// maxNamed is how many of its objects one line names, and maxWorkloads how many if they are workloads.
	maxNamed, maxWorkloads = 3, 10
)

// foldRepeats takes the fields that many objects show alike out of their changes, and returns an entry for each set of such objects.
func foldRepeats(changes []Change) (entries []entry) {
	type repeat struct {
		Location
		field string
	}
	var order []repeat
	places := map[repeat][]int{}
	for i, change := range changes {
		for _, field := range change.shown {
			r := repeat{change.Location, field}
			if places[r] == nil {
				order = append(order, r)
			}
			if n := len(places[r]); n == 0 || places[r][n-1] != i { // Masked keys can give an object one line twice.
				places[r] = append(places[r], i)
			}
		}
	}
	entryOf := map[string]int{}
	for _, r := range order {
		if len(places[r]) < minRepeats {
			continue
		}
		set := fmt.Sprint(places[r])
		if _, isKnown := entryOf[set]; !isKnown {
			entryOf[set], entries = len(entries), append(entries, headOfRepeat(changes, places[r]))
		}
		e := &entries[entryOf[set]]
		e.lines = append(e.lines, fieldLines([]string{r.field})...)
	}
	for i, change := range changes {
		changes[i].shown = slices.DeleteFunc(slices.Clone(change.shown), func(field string) bool {
			return len(places[repeat{change.Location, field}]) >= minRepeats
		})
	}
	return entries
}

// headOfRepeat counts the changes at some indexes, and names some of their objects, workloads first.
func headOfRepeat(changes []Change, indexes []int) entry {
	var workloads, others, owners []string
	for _, i := range indexes {
		if owners = append(owners, changes[i].Owner); changes[i].isWorkload {
			workloads = append(workloads, changes[i].Object)
		} else {
			others = append(others, changes[i].Object)
		}
	}
	slices.Sort(owners)
	if owners = slices.Compact(owners); len(owners) > 1 {
		owners[0] = fmt.Sprintf("%d owners", len(owners))
	}
	head := fmt.Sprintf("%d objects  in %s%s: ", len(indexes), owners[0], changes[indexes[0]].suffix())
	head += someOf(append(workloads, others...), min(max(maxNamed, len(workloads)), maxWorkloads))
	return entry{[]string{report.Printable(head)}, workloads != nil}
}

// someOf lists the first names, and counts the rest.
func someOf(names []string, most int) string {
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
