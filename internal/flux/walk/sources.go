package walk

import (
	"cmp"
	"context"
	"fmt"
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
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// source returns the files of the source that a reference in v's object names.
// It returns nil if the task is to wait, or after saying why the run does not have them.
func (v *view) source(ctx context.Context, reference *yamledit.Node) *source.Source {
	if reference.Get("name").Text() == "" || reference.Get("kind").Text() == "" {
		v.skip(reference, "the reference to its source lacks a kind or a name", "add them")
		return nil
	}
	return v.sourceNamed(ctx, v.Object.refers(reference, gitKind), cmp.Or(reference.Get("name"), reference), nil)
}

// sourceNamed is source for a name. Faults are placed at the given field. outer has the sources that include this one.
func (v *view) sourceNamed(ctx context.Context, ref kube.Ref, at *yamledit.Node, outer []kube.Ref) *source.Source {
	w, k := v.walk, v.here(ref)
	pattern := w.patternFor(ref)
	if kindOf(ref) == artifactKind && pattern == "" {
		if o := v.need(k); o != nil && o.files != nil {
			maker := o.applier()
			v.isSecret, v.isPending = v.isSecret || maker.isSecret, v.isPending || o.owner.last.isPending
			v.readsOtherSource = v.readsOtherSource || maker.readsOtherSource
			v.Secrets.AddAll(maker.Secrets)
			v.Upstream = append(v.Upstream, maker.Upstream...)
			return o.files
		}
	}
	o, dir := v.get(k), w.Root
	switch {
	case pattern != "":
		dir = w.Sources[pattern]
		w.used.Store(pattern, true)
		if w.isCheckout(pattern) {
			w.used.Store(ref, true)
		}
	case slices.Contains(w.home.candidates, ref):
		v.askForHome(ref, at)
		return nil
	case w.isHome(k, o):
		w.used.Store(ref, true)
	default:
		dir = v.fetchSource(ctx, k, at)
		if dir == "" {
			return nil
		}
	}
	v.readsOtherSource = v.readsOtherSource || tree.Resolve(dir) != tree.Resolve(w.Root)
	// The spec of the source that is to carry the output says nothing about the input.
	if o == nil || o.files != nil || w.Relink.names(ref) {
		return v.open(dir, source.Packing{})
	}
	o, unknown := o.settled("ignore", "sparseCheckout", "include")
	if unknown != nil {
		v.skip(at, "the spec of "+phrase(ref)+" depends on a variable that is not in Git", "pass the variable's value")
		return nil
	}
	files := v.open(dir, v.packingOf(o, dir))
	if files == nil || o.Spec("include").Items() == nil {
		return files
	}
	return v.withIncludes(ctx, files, o, at, outer)
}

func (v *view) packingOf(o *Object, dir string) source.Packing {
	packing := source.Packing{Ignore: o.Spec("ignore").Text()}
	if o.Spec("layerSelector", "operation").Text() == "copy" {
		packing.Ignore = "!*" // source-controller stores such a layer as it is, so this overrules every pattern.
	}
	if _, err := os.Stat(filepath.Join(dir, ".gitmodules")); err == nil && kindOf(o.Ref()) == gitKind {
		packing.OmitsSubmodules = o.Spec("recurseSubmodules").Text() != "true"
	}
	for _, item := range o.Spec("sparseCheckout").Items() {
		packing.SparseCheckout = append(packing.SparseCheckout, item.Text())
		if _, err := os.Stat(filepath.Join(dir, source.Clean(item.Text()))); err != nil {
			v.Faults.Error(o.Place(item), rules.Source, item.Text()+" does not exist, so the source has no artifact", "correct the path")
		}
	}
	return packing
}

// withIncludes adds the files of other GitRepositories, which the including one's patterns apply to as well.
func (v *view) withIncludes(ctx context.Context, own *source.Source, o *Object, at *yamledit.Node, outer []kube.Ref) *source.Source {
	outer = append(slices.Clip(outer), o.Ref())
	entries, identity := o.Spec("include").Items(), fmt.Sprintf("%p %s", own, o.state.text)
	included := make([]*source.Source, len(entries))
	for i, entry := range entries {
		ref := named(gitKind, o.key.Namespace, entry.Get("repository", "name").Text())
		if slices.Contains(outer, ref) {
			v.Faults.Error(o.Place(entry), rules.Source, phrase(ref)+" includes itself, directly or by way of others", "remove one of the entries")
			return nil
		}
		if v.included[ref] == nil {
			v.included[ref] = v.sourceNamed(ctx, ref, at, outer)
		}
		included[i] = v.included[ref]
		if included[i] == nil {
			return nil
		}
		identity += fmt.Sprintf(" %p", included[i])
	}
	c := v.walk.checkouts.Get(identity, func() (c checkout) {
		c.files = own.Extended()
		for i, entry := range entries {
			to := cmp.Or(entry.Get("toPath").Text(), entry.Get("repository", "name").Text())
			if err := c.files.Include(included[i], source.Clean(entry.Get("fromPath").Text()), source.Clean(to)); err != nil {
				c.faults.Error(o.Place(entry), rules.Source, "the source has no artifact, since this entry fails: "+err.Error(), "correct fromPath or toPath")
			}
			c.faults = append(c.faults, v.walk.options.Limits.Check(o.Place(entry).File, 0, c.files.Added(), 0)...)
			if c.faults != nil {
				return checkout{faults: c.faults}
			}
		}
		return c
	})
	v.Faults = append(v.Faults, c.faults...)
	return c.files
}

// checkout is a source, or why there is none.
type checkout struct {
	files  *source.Source
	faults fault.List
}

// open returns the files of a folder as Flux would pack them, or nil after adding a fault.
func (v *view) open(dir string, packing source.Packing) *source.Source {
	c := v.walk.checkouts.Get(fmt.Sprintf("%q %#v", dir, packing), func() (c checkout) {
		if !packing.IsDone {
			packing.GitIgnored = v.walk.GitIgnored[dir]
		}
		files, err := source.Open(dir, packing)
		if err != nil {
			c.faults.Unreadable(tree.Shorten(v.walk.Builder.Base, dir), err)
			return c
		}
		return checkout{files: files}
	})
	v.Faults = append(v.Faults, c.faults...)
	return c.files
}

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

// baseAt returns the remote base at a name in a folder. dir may be a file instead.
func baseAt(dir, name string, ignored *tree.GitIgnored) (kustomize.Base, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir, name = filepath.Dir(dir), filepath.Base(dir)
	}
	files, err := source.Open(dir, source.Packing{IsDone: true, GitIgnored: ignored}) // kustomize clones it, so no rule of Flux's applies.
	return kustomize.Base{Source: files, Name: source.Clean(name)}, err
}
