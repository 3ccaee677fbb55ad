package transform

import (
	"path"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/imageref"
	"github.com/flux-transform/flux-transform/internal/core/imagescan"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/transform/images"
)

// An entry of images: selects references by name. If they move and it does
// not, or the other way round, it stops matching without a word, and the wrong
// tag is deployed. So its name follows the references that it selects.

// fate is what became of the references with one name.
type fate uint8

const (
	moved fate = 1 << iota
	stayed
)

func imageName(reference string) string {
	if ref, err := imageref.Parse(reference); err == nil {
		return ref.Name()
	}
	return reference
}

func (s *scope) noteFate(reference string, isMoved bool) {
	if s.imageFates == nil {
		s.imageFates = map[string]fate{}
	}
	if isMoved {
		s.imageFates[imageName(reference)] |= moved
	} else {
		s.imageFates[imageName(reference)] |= stayed
	}
}

// fateLog gathers the fates of documents as each is done.
type fateLog struct {
	mu    sync.Mutex
	fates map[string]fate
}

func (l *fateLog) add(fates map[string]fate) {
	if fates == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fates == nil {
		l.fates = map[string]fate{}
	}
	for name, f := range fates {
		l.fates[name] |= f
	}
}

// overrideStays returns why the name of an images: entry must not move, or nil if it must.
func (s *scope) overrideStays(site imagescan.Site, destination images.Destination) *imagescan.Reason {
	name, renames := imageName(site.Reference), site.Node.Parent().Get("newName") != nil
	elsewhere := &imagescan.Reason{Why: "it selects images in manifests that are not rendered here"}
	if !renames {
		elsewhere.Fix = "add newName: " + imageName(destination.String()) + " to the entry"
	}

	own := s.imageFates[name]
	all := own | s.fates[name]
	switch {
	case s.objectType.IsKustomizeFile():
		if all&moved == 0 && s.layout.HasRemote(s.file.Name) {
			return elsewhere
		}
	case own&moved != 0: // A post-renderer, for an image that the release's own values name.
	case all&moved == 0 || !kube.TypeOf(s.object).IsFluxKustomization():
		return elsewhere
	case !s.holdsFolder(s.object.Get("spec", "path").Text()):
		elsewhere.Fix = "if this Kustomization applies manifests that were mirrored, change name to " + imageName(destination.String())
		return elsewhere
	}

	if all == stayed {
		return &imagescan.Reason{Why: "the images that it selects were left"}
	}
	if all&stayed != 0 || s.layout.HasRemote(s.file.Name) {
		image := Image{Place: s.place(site.Node)}
		s.missedImage(image, "this entry moves with the images that were mirrored, and will not match any of that name that were left or are fetched",
			"add a second entry with the old name, or use %s", advice.Command("build", ""))
	}
	return nil
}

// holdsFolder reports whether the run has files in a folder, given from the repository's root.
func (r *run) holdsFolder(folder string) bool {
	return r.folders()[strings.TrimPrefix(path.Clean("/"+folder), "/")]
}

// foldersOf returns each run of folders in the files' paths, since the repository's root may be anywhere in them.
func foldersOf(files []*file) map[string]bool {
	folders := map[string]bool{}
	for _, f := range files {
		if f.Handling != Detect {
			continue
		}
		names := strings.Split(f.Name, "/")
		for end := range names {
			for start := range end + 1 {
				folders[strings.Join(names[start:end], "/")] = true
			}
		}
	}
	return folders
}
