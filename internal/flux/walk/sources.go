package walk

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// source returns the files of the source that a reference in v's object names.
// It returns nil if the task is to wait, or after saying why they are not at hand.
func (v *view) source(ctx context.Context, reference *yamledit.Node) *source.Source {
	if reference.Get("name").Text() == "" || reference.Get("kind").Text() == "" {
		v.skip(reference, "the reference to its source lacks a kind or a name", "add them")
		return nil
	}
	return v.sourceNamed(ctx, v.Object.refers(reference, gitKind), cmp.Or(reference.Get("name"), reference), nil)
}

// sourceNamed takes the field to report at, and the sources that include this one.
func (v *view) sourceNamed(ctx context.Context, ref kube.Ref, at *yamledit.Node, outer []kube.Ref) *source.Source {
	w, k := v.walk, v.here(ref)
	pattern := w.patternFor(ref)
	if kindOf(ref) == artifactKind && pattern == "" {
		if o := v.need(k); o != nil && o.files != nil {
			v.isSecret, v.isPending = v.isSecret || o.isSecret != nil, v.isPending || o.owner.last.isPending
			v.readsOtherSource = v.readsOtherSource || o.owner.unit.readsOtherSource
			v.Secrets.AddAll(o.owner.unit.Secrets)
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
	o, unknown := o.settled([]string{"ignore"}, []string{"sparseCheckout"}, []string{"include"})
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
	entries, identity := o.Spec("include").Items(), fmt.Sprintf("%p %s", own, o.state)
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
	c := v.walk.checkouts.get(identity, func() (c checkout) {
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

// open returns nil after adding a fault.
func (v *view) open(dir string, packing source.Packing) *source.Source {
	c := v.walk.checkouts.get(fmt.Sprintf("%q %#v", dir, packing), func() (c checkout) {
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
