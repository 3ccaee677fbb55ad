package outdir

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const (
	// ListName has no YAML or JSON extension, or Flux and kubectl would apply it.
	ListName    = ".flux-transform.files"
	listVersion = 1
	// stagePrefix starts the name of a folder that is being written.
	stagePrefix = ".flux-transform.stage-"
)

// IsOwnName reports whether a file or folder of this name is this package's bookkeeping.
func IsOwnName(name string) bool { return name == ListName || strings.HasPrefix(name, stagePrefix) }

// list is the stored format. Later releases must go on reading version 1.
type list struct {
	Version int      `json:"version"`
	Files   []string `json:"files"`
	// Secret names the files that hold a secret value, so that a later diff does not show the old one.
	Secret []string `json:"secret,omitempty"`
}

func listOf(files []File) list {
	l := list{Version: listVersion, Files: []string{}}
	for _, file := range files {
		l.Files = append(l.Files, file.Name)
		if file.Secret {
			l.Secret = append(l.Secret, file.Name)
		}
	}
	slices.Sort(l.Files)
	slices.Sort(l.Secret)
	return l
}

func (l list) encode() []byte {
	data, _ := json.MarshalIndent(l, "", "  ") // It has no field that could fail.
	return append(data, '\n')
}

func decodeList(data []byte) (list, error) {
	var l list
	switch err := json.Unmarshal(data, &l); {
	case err != nil || l.Version < 1:
		return l, fmt.Errorf("%s is damaged; restore it, or remove the folder and run again", ListName)
	case l.Version > listVersion:
		return l, fmt.Errorf("%s has version %d, from a later release; upgrade flux-transform", ListName, l.Version)
	}
	slices.Sort(l.Files)
	slices.Sort(l.Secret)
	return l, nil
}

func has(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}
