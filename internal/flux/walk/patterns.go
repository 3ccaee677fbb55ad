package walk

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform"
)

// patternFor returns the key of Sources for a source, or "". A name wins over a glob, and a longer glob over a shorter.
func (w *Walker) patternFor(ref kube.Ref) (best string) {
	names := []string{ref.String(), ref.Namespace + "/" + ref.Name, ref.Kind + "/" + ref.Name, ref.Name}
	for _, name := range names {
		if w.Sources[name] != "" {
			return name
		}
	}
	for pattern := range w.Sources {
		matches := slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) })
		if matches && cmp.Or(len(pattern)-len(best), strings.Compare(best, pattern)) > 0 {
			best = pattern
		}
	}
	return best
}

// checkPatterns warns of each entry of Sources that nothing has used.
func (w *Walker) checkPatterns(faults *fault.List) {
	for _, pattern := range slices.Sorted(maps.Keys(w.Sources)) {
		if _, isUsed := w.used.Load(pattern); isUsed {
			continue
		}
		if _, err := os.Stat(w.Sources[pattern]); err != nil {
			faults.Unreadable(w.Sources[pattern], err)
		}
		faults.Warn(transform.Place{}, rules.Source, "no source or remote base that is used here is named "+pattern,
			"correct or remove %s", advice.Option("source", pattern+"="+w.Sources[pattern]))
	}
}

var (
	urlStart = regexp.MustCompile(`(?i)^(git::)?([a-z+]+://)?([^/@]+@)?`)
	urlNoise = strings.NewReplacer(".git//", "/", ".git/", "/", "//", "/", ":", "/")
	urlRef   = regexp.MustCompile(`(?:^|&)(?:ref|version)=([^&]*)`)
)

// splitURL returns the elements of a URL's host and path, whichever way kustomize lets it be spelled, and its ref.
func splitURL(text string) (elements []string, ref string) {
	text, query, _ := strings.Cut(text, "?")
	if match := urlRef.FindStringSubmatch(query); match != nil {
		ref = match[1]
	}
	return strings.Split(strings.Trim(urlNoise.Replace(urlStart.ReplaceAllString(text, "")+"/"), "/"), "/"), ref
}

// suppliedBase returns the key of Sources that a URL starts with, and the rest of its path. A longer key wins.
func (w *Walker) suppliedBase(url string) (best, rest string) {
	elements, ref := splitURL(url)
	for pattern := range w.Sources {
		wanted, wantedRef := splitURL(pattern)
		if !strings.Contains(pattern, ".") && !strings.Contains(pattern, "://") || len(wanted) > len(elements) || wantedRef != "" && wantedRef != ref {
			continue
		}
		if slices.EqualFunc(wanted, elements[:len(wanted)], doublestar.MatchUnvalidated) && cmp.Or(len(pattern)-len(best), strings.Compare(best, pattern)) > 0 {
			best, rest = pattern, path.Join(elements[len(wanted):]...)
		}
	}
	return best, rest
}

// remoteBase finds a remote resource of a kustomization among the user's folders, or fetches it.
func (w *Walker) remoteBase(ctx context.Context, url string) (kustomize.Base, error) {
	pattern, rest := w.suppliedBase(url)
	if pattern == "" {
		return w.fetchBase(ctx, url)
	}
	w.used.Store(pattern, true)
	return baseAt(w.Sources[pattern], rest, w.GitIgnored[w.Sources[pattern]])
}

// baseAt takes a folder and a name in it, or a file.
func baseAt(dir, name string, ignored *tree.GitIgnored) (kustomize.Base, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir, name = filepath.Dir(dir), filepath.Base(dir)
	}
	files, err := source.Open(dir, source.Packing{IsDone: true, GitIgnored: ignored}) // kustomize clones it, so no rule of Flux's applies.
	return kustomize.Base{Source: files, Name: source.Clean(name)}, err
}
