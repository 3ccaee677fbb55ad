package diff

import (
	"cmp"
	"slices"
	"strings"
)

type comparison struct {
	base, head *inventory
	pruner     *pruner
	mask       mask
}

// Compare returns what changes in the cluster when head replaces base.
func Compare(base, head Side) Result {
	c := comparison{base: newInventory(base), head: newInventory(head), mask: mask{base.Secrets, head.Secrets}}
	c.pruner = newPruner(c.base, c.head)
	result := Result{Objects: []Change{}, Images: c.images(), NotCompared: c.gaps(), BaseCoverage: base.Coverage, Coverage: head.Coverage}
	for _, note := range slices.Concat(base.Notes, head.Notes) {
		result.Notes = append(result.Notes, c.mask.redact(note))
	}
	for _, p := range match(c.base.objects, c.head.objects) {
		if change := c.changeOf(p); change.Action != "" {
			result.Objects = append(result.Objects, change)
		}
	}
	order := []Action{Pruned, Moved, Orphaned, Added, Changed, Unmatched}
	slices.SortStableFunc(result.Objects, func(a, b Change) int {
		return cmp.Or(slices.Index(order, a.Action)-slices.Index(order, b.Action), b.danger-a.danger,
			a.compare(b.Location), strings.Compare(a.Object, b.Object), strings.Compare(a.Owner, b.Owner))
	})
	return result
}

// changeOf returns a change without an action if there is nothing to say.
func (c comparison) changeOf(p pair) Change {
	// What an owner lacks on a side where it is unseen is not known to be gone, or new.
	if p.before != nil && c.head.lacks(p.before.owner, c.base) {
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
		if c.base.lacks(p.after.owner, c.head) {
			change.Action = Unmatched
		}
		return change
	}
	change.Fields = compareFields(p, c.mask)
	if len(change.Fields) > 0 {
		change.Action = Changed
	}
	if p.before.owner.id() != p.after.owner.id() {
		change.Action, change.From = Moved, c.mask.redact(p.before.owner.name())
		change.AtRisk = c.pruner.fateOf(p.before).isDeleted
	}
	if container := c.pruner.deletedContainer(p.after.key); container != "" {
		change.Action, change.Reason = Pruned, "goes with its "+container+", although the head still has it"
	}
	return change
}

func (c comparison) removal(o *object) Change {
	change, fate := c.about(o), c.pruner.fateOf(o)
	change.Action, change.Reason = Orphaned, fate.reason
	if fate.isDeleted {
		change.Action = Pruned
	}
	return change
}

func (c comparison) about(o *object) Change {
	return Change{
		Object: c.mask.name(o), Group: o.ref.Group, Location: c.locate(o.owner),
		Owner: c.mask.redact(o.owner.name()), danger: danger(o.ref.Kind),
	}
}

func (c comparison) locate(owner *Owner) Location {
	return Location{owner.Target, c.mask.redact(owner.Cluster)}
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
		inBase, inHead := whyUnseen(owner.id(), c.base, c.head), whyUnseen(owner.id(), c.head, c.base)
		add := func(side, reason string) {
			if reason != "" {
				gaps = append(gaps, Gap{c.mask.redact(owner.name()), c.locate(owner), side, c.mask.redact(reason)})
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

func whyUnseen(id key, side, other *inventory) string {
	if owner := side.ownerOf[id]; owner != nil {
		return owner.Unseen
	}
	if side.lacks(other.ownerOf[id], other) {
		return "it was not reached"
	}
	return ""
}
