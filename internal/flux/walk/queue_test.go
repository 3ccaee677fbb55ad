package walk

import (
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
)

func TestUnblockPicksThoseThatOthersWaitFor(t *testing.T) {
	keys := func(names string) (found []key) {
		for name := range strings.FieldsSeq(names) {
			kind := kube.Ref{Kind: "ConfigMap"}
			if name == "child" {
				kind = kustomizationKind
			}
			found = append(found, key{Ref: named(kind, "a", name)})
		}
		return found
	}
	for name, test := range map[string]struct {
		// tasks has what each task lacks, and what it will give.
		tasks [][2]string
		want  []int
	}{
		"none gives what they lack":        {[][2]string{{"a", ""}, {"b", "c"}}, []int{0, 1}},
		"one gives what another lacks":     {[][2]string{{"a", ""}, {"x", "a"}, {"y", ""}}, []int{1}},
		"a chain starts at its end":        {[][2]string{{"a", ""}, {"b", "a"}, {"x", "b"}}, []int{2}},
		"a child may bring anything":       {[][2]string{{"a", ""}, {"x", "child"}}, []int{1}},
		"one lacks what it gives itself":   {[][2]string{{"a", "a"}, {"x", ""}}, []int{0}},
		"they wait for each other":         {[][2]string{{"a", "b"}, {"b", "a"}}, []int{0}},
		"a cycle waits for all the others": {[][2]string{{"a", "b"}, {"b", "a"}, {"x", ""}}, []int{2}},
		"none waits":                       {},
	} {
		w := &walk{}
		for _, keysOfTask := range test.tasks {
			w.waiting = append(w.waiting, &task{isWaiting: true, last: &view{lacks: keys(keysOfTask[0]), promises: keys(keysOfTask[1])}})
		}
		var got []int
		for _, picked := range w.unblock() {
			got = append(got, slices.Index(w.waiting, picked))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
