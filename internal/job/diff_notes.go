package job

import (
	"fmt"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/layout"
)

// maxNoted is how many errors or files a note lists.
const maxNoted = 10

func listed(heading string, items []string) string {
	for _, item := range items[:min(len(items), maxNoted)] {
		heading += "\n  " + item
	}
	if len(items) > maxNoted {
		heading += fmt.Sprintf("\n  and %d more", len(items)-maxNoted)
	}
	return heading
}

func failureNote(side string, faults fault.List) string {
	var messages []string
	for _, d := range faults.Errors().WithoutRepeats() {
		messages = append(messages, d.Error())
	}
	return listed("The "+side+" does not build:", messages)
}

// otherFiles names what differs in a render and is no object, such as a kustomization, whose effect only a build shows.
func otherFiles(base, head Results) []string {
	if base.Failed() || head.Failed() {
		return nil
	}
	type file struct{ target, name string }
	contents, workDir := map[file][2]string{}, tree.Resolve(".")
	for side, results := range []Results{base, head} {
		for _, result := range results {
			for _, output := range result.outputs {
				if !result.Settings.Builds() && (output.Objects == 0 || layout.IsKustomizationFile(output.Name)) {
					key := file{result.Settings.Name, tree.Shorten(workDir, tree.Resolve(output.Name))}
					both := contents[key]
					both[side] = string(output.Data)
					contents[key] = both
				}
			}
		}
	}
	var names []string
	for key, both := range contents {
		if both[0] != both[1] {
			names = append(names, key.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
