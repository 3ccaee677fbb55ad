// Package diff compares what two revisions put into a cluster, object by
// object, and works out what Flux would delete on the way from one to the other.
//
// Run builds both revisions and describes each as a Side. Compare gives
// a Result, which holds no secret value and can be written in several formats.
package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

type comparison struct {
	*pruner
	mask mask
}

// Compare returns what changes in the cluster when head replaces base.
func Compare(base, head Side) Result {
	parsed := parser{}
	before, after := newInventory(base, parsed), newInventory(head, parsed)
	before.other, after.other = after, before
	pairs := match(before.objects, after.objects)
	c := comparison{newPruner(before, after, pairs), newMask(base, head, slices.Concat(before.objects, after.objects))}
	result := Result{Objects: []Change{}, Images: c.images(), NotCompared: c.gaps(), BaseCoverage: base.Coverage, Coverage: head.Coverage}
	for _, note := range slices.Concat(base.Notes, head.Notes) {
		result.Notes = append(result.Notes, c.mask.Redact(note))
	}
	for _, p := range pairs {
		change := c.changeOf(p)
		c.leaveOutRewrite(p, &change)
		if change.Action != "" {
			result.Objects = append(result.Objects, change)
		}
		if change.madeUp != nil {
			reason := "the chart makes up these fields of " + change.Object + ", which may hide a change: " + strings.Join(change.madeUp, ", ")
			result.NotCompared = append(result.NotCompared, Gap{change.Owner, change.Location, "both", reason})
		}
		if cause := c.reinstalls[cmp.Or(p.before, p.after).key]; cause != "" && change.Object != "" {
			result.Notes = append(result.Notes, "Flux would uninstall "+change.Object+change.suffix()+" and install it anew, since its "+cause+" changes.")
		}
	}
	order := []Action{Pruned, Moved, Orphaned, Added, Changed, Unmatched}
	slices.SortStableFunc(result.Objects, func(a, b Change) int {
		return cmp.Or(slices.Index(order, a.Action)-slices.Index(order, b.Action), b.danger-a.danger,
			a.compare(b.Location), strings.Compare(a.Object, b.Object), strings.Compare(a.Owner, b.Owner))
	})
	return result
}

// changeOf returns what happens to a pair. The change has no action if nothing does.
func (c comparison) changeOf(p pair) Change {
	// What an owner lacks on a side where it is unseen is not known to be gone, or new.
	if p.before != nil && c.head.lacks(p.before.owner) {
		p.before = nil
	}
	if p.before == nil && p.after == nil {
		return Change{}
	}
	if p.after == nil {
		// Of two owners that applied the object, one may keep it.
		others := c.head.byKey[p.before.key]
		if len(others) == 0 {
			return c.removal(p.before)
		}
		p.after = others[0]
	}

	change := c.about(p.after)
	if p.before == nil {
		change.Action = Added
		if c.base.lacks(p.after.owner) {
			change.Action = Unmatched
		}
		return change
	}
	walk := fieldWalk{p, c.mask, &change}
	walk.walk("", p.before.node, p.after.node)
	if len(change.Fields) > 0 {
		change.Action = Changed
	}
	if p.before.owner.id() != p.after.owner.id() {
		change.Action, change.From = Moved, c.mask.owner(p.before.owner)
		change.AtRisk = c.fateOf(p.before).isDeleted
	}
	if c.isReinstalled(p.before) {
		change.Action, change.Reason = Pruned, "goes with its release, which is installed anew"
	}
	if container := c.deletedContainer(p.after.key); container != "" {
		change.Action, change.Reason = Pruned, "goes with its "+container+", although the head still has it"
	}
	return change
}

func (c comparison) removal(o *object) Change {
	change, fate := c.about(o), c.fateOf(o)
	change.Action, change.Reason = Orphaned, fate.reason
	if fate.isDeleted {
		change.Action = Pruned
	}
	return change
}

func (c comparison) about(o *object) Change {
	return Change{
		Object: c.mask.nameIn(o.owner, o.ref.String()), Group: o.ref.Group, Location: c.locate(o.owner),
		Owner: c.mask.owner(o.owner), danger: danger(o.ref.Kind), isWorkload: o.isWorkload(),
	}
}

// isWorkload reports whether an object runs pods. It also looks at the fields, so that it knows custom kinds too.
func (o *object) isWorkload() bool {
	has := func(field string) bool { return o.node.Get("spec", field) != nil }
	return o.ref.Kind == "HelmRelease" || slices.ContainsFunc([]string{"template", "jobTemplate", "containers", "replicas"}, has) ||
		slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"}, o.ref.Kind)
}

func (c comparison) locate(owner *Owner) Location {
	return Location{owner.Target, c.mask.inName(owner.Cluster)}
}

func (l Location) compare(other Location) int {
	return cmp.Or(strings.Compare(l.Target, other.Target), strings.Compare(l.Cluster, other.Cluster))
}

// gaps returns the owners that are unseen, and those that are missing only because a side does not reach them.
func (c comparison) gaps() []Gap {
	var gaps []Gap
	listed := map[key]bool{}
	for _, owner := range slices.Concat(c.head.owners, c.base.owners) {
		if listed[owner.id()] {
			continue
		}
		listed[owner.id()] = true
		inBase, inHead := c.base.whyUnseen(owner), c.head.whyUnseen(owner)
		add := func(side, reason string) {
			if reason != "" {
				gaps = append(gaps, Gap{c.mask.owner(owner), c.locate(owner), side, c.mask.Redact(reason)})
			}
		}
		if inBase == inHead {
			add("both", inHead)
		} else {
			add("head", inHead)
			add("base", inBase)
		}
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return cmp.Or(a.compare(b.Location), strings.Compare(a.Owner, b.Owner)) })
	return gaps
}

// whyUnseen returns why this side does not list the objects of an owner of either side, or "".
func (in *inventory) whyUnseen(owner *Owner) string {
	if here := in.ownerOf[owner.id()]; here != nil {
		return here.Unseen
	}
	if in.lacks(owner) {
		return "it was not reached"
	}
	return ""
}

// pair is one object in the base and in the head. It may lack either.
type pair struct{ before, after *object }

// match pairs objects, best matches first: with the same owner before another,
// and by the same name before a name that differs in a generator's hash.
func match(base, head []*object) []pair {
	type identity struct{ object, owner key }
	base, head = slices.Clone(base), slices.Clone(head)
	var pairs []pair
	for _, identify := range []func(o *object) identity{
		func(o *object) identity { return identity{o.key, o.owner.id()} },
		func(o *object) identity { return identity{object: o.key} },
		func(o *object) identity { return identity{withoutHash(o.key), o.owner.id()} },
	} {
		waiting, paired := map[identity][]*object{}, map[*object]bool{}
		for _, before := range base {
			waiting[identify(before)] = append(waiting[identify(before)], before)
		}
		for _, after := range head {
			id := identify(after)
			if candidates := waiting[id]; len(candidates) > 0 {
				pairs, waiting[id] = append(pairs, pair{candidates[0], after}), candidates[1:]
				paired[candidates[0]], paired[after] = true, true
			}
		}
		isPaired := func(o *object) bool { return paired[o] }
		base, head = slices.DeleteFunc(base, isPaired), slices.DeleteFunc(head, isPaired)
	}
	for _, before := range base {
		pairs = append(pairs, pair{before: before})
	}
	for _, after := range head {
		pairs = append(pairs, pair{after: after})
	}
	return pairs
}

// withoutHash drops a generator's hash from a name. It keeps the hyphen, so that a generated object never matches a plain one and
// hides its removal.
func withoutHash(k key) key {
	name := kube.WithoutHash(k.ref.Name)
	if name != k.ref.Name && k.ref.Group == "" && (k.ref.Kind == "ConfigMap" || k.ref.Kind == "Secret") {
		k.ref.Name = name + "-"
	}
	return k
}

// leaveOutRewrite keeps our own rewrite of a release out of what a change shows: its values, its post-renderer and the
// pinned copy of its source. It does so only where both sides render the release, so that its objects show the effect.
func (c comparison) leaveOutRewrite(p pair, change *Change) {
	if change.Action == "" {
		return
	}
	k := cmp.Or(p.after, p.before).key
	if release := cmp.Or(c.head.pinnedFor[k], c.base.pinnedFor[k]); release != (key{}) {
		change.isRewrite = c.base.showsRelease(release) && c.head.showsRelease(release)
		return
	}
	if change.Fields == nil || !c.base.showsRelease(k) || !c.head.showsRelease(k) {
		return
	}
	written := pair{c.base.asWritten(p.before), c.head.asWritten(cmp.Or(p.after, c.head.byKey[k][0]))}
	if written != p {
		var own Change
		(&fieldWalk{written, c.mask, &own}).walk("", written.before.node, written.after.node)
		if change.isRewrite = change.Action == Changed && own.shown == nil; !change.isRewrite {
			change.shown = own.shown
		}
	}
}

// showsRelease reports whether this side has all that a release makes: it renders the one release of that name, or has none.
func (in *inventory) showsRelease(k key) bool {
	owner := in.ownerOf[k]
	return len(in.byKey[k]) == 0 || len(in.byKey[k]) == 1 && owner != nil && owner.isRelease() && owner.Unseen == ""
}

// asWritten returns a release as it was before our rewrite.
func (in *inventory) asWritten(release *object) *object {
	owner := in.ownerOf[release.key]
	if owner == nil || owner.AsWritten == "" {
		return release
	}
	written := *release
	written.node = yamledit.FirstRoot(owner.AsWritten)
	return &written
}
