package migrate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Starts guesses the folders that Flux starts from in a repository: those that apply themselves, and those with
// Kustomizations that no other one's path leads to. Folders that hold the file of a name come last, the outermost first.
func Starts(files *source.Source, name string) []string {
	var starts, folders, paths []string
	for file, err := range files.Files(".") {
		if err != nil || path.Ext(file.Name) != ".yaml" && path.Ext(file.Name) != ".yml" {
			continue
		}
		for _, applied := range pathsIn(file) {
			folders = append(folders, path.Dir(file.Name))
			switch {
			case applied == ".": // It is more likely the top of another source.
			case isWithin(applied, file.Name):
				starts, paths = append(starts, applied), append(paths, applied)
			default:
				paths = append(paths, applied)
			}
		}
	}
	for _, folder := range folders {
		if !slices.ContainsFunc(paths, func(applied string) bool { return isWithin(applied, folder) }) {
			starts = append(starts, folder)
		}
	}
	starts = append(starts, path.Dir(name))
	rank := func(start string) int {
		if isWithin(start, name) {
			return 1
		}
		return 0
	}
	slices.SortFunc(starts, func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	return slices.Compact(starts)
}

// pathsIn returns the folders that the Kustomizations and FluxInstances of a file apply.
func pathsIn(file source.File) (paths []string) {
	data, _ := file.Read() // A walk that needs the file will report it.
	text := yamledit.Decode(data)
	if !strings.Contains(text, kube.FluxKustomizationGroup+"/v") && !strings.Contains(text, "FluxInstance") {
		return nil
	}
	for _, root := range yamledit.Roots(text, yamledit.DefaultLimits()) {
		if t := kube.TypeOf(root); t.IsFluxKustomization() {
			paths = append(paths, source.Clean(root.Get("spec", "path").Text()))
		} else if t.Kind == "FluxInstance" {
			paths = append(paths, source.Clean(root.Get("spec", "sync", "path").Text()))
		}
	}
	return paths
}

func isWithin(folder, name string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}
