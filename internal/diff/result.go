package diff

import (
	"fmt"

	"github.com/flux-transform/flux-transform/internal/report"
)

// Result is the difference between two sides. Its JSON form is the json format.
type Result struct {
	Notes []string `json:"notes,omitempty"`
	// Objects are sorted by action, with the kinds that are most dangerous to lose first.
	Objects []Change      `json:"objects"`
	Images  []ImageChange `json:"images,omitempty"`
	// OtherFiles counts the files that differ and hold no object, such as the kustomizations of a render.
	OtherFiles int `json:"otherFiles,omitempty"`
	// NotCompared are the owners whose objects are not known on one side or both.
	NotCompared  []Gap            `json:"notCompared,omitempty"`
	BaseCoverage *report.Coverage `json:"baseCoverage,omitempty"`
	Coverage     *report.Coverage `json:"coverage,omitempty"`
}

// Action is what happens to an object.
type Action string

// The actions.
const (
	// Pruned is for an object that will be deleted from the cluster.
	Pruned Action = "pruned"
	// Moved is for an object that gets another owner.
	Moved Action = "moved"
	// Orphaned is for an object that the head lacks, and that stays in the cluster.
	Orphaned Action = "orphaned"
	Added    Action = "added"
	Changed  Action = "changed"
	// Unmatched is for an object of the head whose owner is unseen in the base. It may be new, changed or the same.
	Unmatched Action = "unmatched"
)

// Location tells objects or owners of one name apart.
type Location struct {
	Target  string `json:"target,omitempty"`
	Cluster string `json:"cluster,omitempty"`
}

// Change is one object that differs.
type Change struct {
	Action Action `json:"action"`
	// Object is Kind/name or Kind/namespace/name.
	Object string `json:"object"`
	Group  string `json:"group,omitempty"`
	Location
	Owner string `json:"owner"`
	// From is the earlier owner of an object that moves.
	From string `json:"from,omitempty"`
	// AtRisk is set if From may delete the object before Owner has taken it over.
	AtRisk bool `json:"atRisk,omitempty"`
	// Reason says why an object is pruned or orphaned, where that is more than its absence.
	Reason string        `json:"reason,omitempty"`
	Fields []FieldChange `json:"fields,omitempty"`

	danger int
	// shown has the fields as the text and the Markdown show them. Each may have several lines.
	shown []string
	// isWorkload is set for an object that runs pods, and for a release.
	isWorkload bool
	// isRewrite is set if only our own rewrite of a release differs.
	isRewrite bool
	// madeUp has the paths of the values that differ only in what a chart makes up.
	madeUp []string
}

// FieldChange is one value that differs.
type FieldChange struct {
	// Path names an item of a list by its name where it can, as in spec.containers[name=web].image.
	Path string `json:"path"`
	// Before and After are JSON text, or "(secret)". The one that is empty does not exist.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Lines is a unified diff, which takes the place of Before and After for text of several lines.
	Lines string `json:"lines,omitempty"`
}

// ImageChange is a reference that is new to some objects.
type ImageChange struct {
	// Before is empty if After replaces no reference.
	Before string `json:"before,omitempty"`
	After  string `json:"after"`
	Location
	Objects []string `json:"objects"`
}

// Gap is an owner whose objects, or some fields of them, could not be compared.
type Gap struct {
	Owner string `json:"owner"`
	Location
	// Side is "base", "head" or "both".
	Side   string `json:"side"`
	Reason string `json:"reason"`
}

// Differs reports whether any object or other file differs, or has nothing to be compared with.
func (r Result) Differs() bool { return len(r.Objects) > 0 || r.OtherFiles > 0 }

// Count returns the number of objects with an action.
func (r Result) Count(action Action) (count int) {
	for _, change := range r.Objects {
		if change.Action == action {
			count++
		}
	}
	return count
}

// Summary returns the counts in one line.
func (r Result) Summary() string {
	line := "No object differs"
	if len(r.Objects) > 0 {
		line = fmt.Sprintf("Objects: %d added, %d changed, %d removed", r.Count(Added), r.Count(Changed), r.Count(Pruned)+r.Count(Orphaned))
	}
	if moved := r.Count(Moved); moved > 0 {
		line += fmt.Sprintf(", %d moved", moved)
	}
	if unmatched := r.Count(Unmatched); unmatched > 0 {
		line += fmt.Sprintf(", %d without a base", unmatched)
	}
	if r.OtherFiles > 0 {
		line += "; other files differ"
	}
	if len(r.NotCompared) > 0 {
		line += "; some objects were not compared"
	}
	return line
}
