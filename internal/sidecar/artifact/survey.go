package artifact

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/flux-transform/flux-transform/internal/flux/source"
)

// survey is what a folder held when it was unpacked, by name. A file that went
// missing since would be missing from the output, and Flux would prune its objects.
type survey map[string]*surveyed

type surveyed struct {
	stamp    stamp
	children []string
}

type stamp struct{ size, time int64 }

// cleanName never leaves the top folder, which is ".".
func cleanName(name string) string { return path.Join(".", path.Clean("/"+name)) }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

func surveyOf(dir string) (survey, error) {
	found := survey{}
	return found, filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name := cleanName(filepath.ToSlash(file[len(dir):]))
		if parent := found[path.Dir(name)]; parent != nil {
			parent.children = append(parent.children, name)
		}
		found[name] = &surveyed{stamp: stampOf(info)}
		return nil
	})
}

// holds reports whether all that a trace has asked for is still as it was.
func (s survey) holds(dir string, trace *source.Trace) bool {
	names := map[string]bool{".": true}
	for name, isListed := range trace.Names() {
		name = cleanName(name)
		for s[name] == nil { // A new file changes the time of its folder.
			name = path.Dir(name)
		}
		names[name] = true
		if isListed {
			for _, child := range s[name].children {
				names[child] = true
			}
		}
	}
	for name := range names {
		if info, err := os.Lstat(filepath.Join(dir, name)); err != nil || stampOf(info) != s[name].stamp {
			return false
		}
	}
	return true
}
