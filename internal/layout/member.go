package layout

import (
	"slices"

	"github.com/flux-transform/flux-transform/internal/kube"
)

// origin is an object as its file, its generator or its patch gives it.
type origin struct {
	kube.Type
	labels map[string]string
}

// state is all that the rest of a build can tell about an object.
type state struct {
	*origin
	name   *name
	optOut kube.OptOut
}

// member stands for all the objects of a build that are in one state. Bases
// that are included twice at each level so give a few members, not 2^n.
type member struct {
	state
	isMany bool
	trace  *trace
	// inputs are the indexes of the members that a component was given, and of which this one is made.
	inputs []int
}

// trace lists the parts that have gone into a member. Members share their earlier traces.
type trace struct {
	parts   []Part
	earlier []*trace
	// recorded has a bit for each value of kube.OptOut that has been recorded for the parts.
	recorded uint8
}

func (m *member) add(parts ...Part) { m.trace = &trace{parts: parts, earlier: []*trace{m.trace}} }

// merged joins the members that are in one state. It also counts the copies: members whose origin an earlier one has.
func merged(members []member) (distinct []member, copies int) {
	indexes, origins := make(map[state]int, len(members)), make(map[*origin]bool, len(members))
	for _, m := range members {
		i, isKnown := indexes[m.state]
		if !isKnown {
			indexes[m.state], origins[m.origin] = len(distinct), true
			distinct = append(distinct, m)
			continue
		}
		first := &distinct[i]
		first.isMany, first.trace = true, &trace{earlier: []*trace{first.trace, m.trace}}
		first.inputs = slices.Concat(first.inputs, m.inputs)
	}
	for i, m := range distinct {
		if len(m.inputs) > 1 {
			distinct[i].inputs = slices.Compact(slices.Sorted(slices.Values(m.inputs)))
		}
	}
	return distinct, len(distinct) - len(origins)
}

// record notes that the parts of a trace end up in an object with these opt-outs.
func (l *Layout) record(t *trace, optOut kube.OptOut) {
	for pending := []*trace{t}; len(pending) > 0; {
		t, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if t == nil || t.recorded&(1<<optOut) != 0 {
			continue
		}
		t.recorded |= 1 << optOut
		for _, part := range t.parts {
			use := l.use(part)
			use.Always &= optOut
			use.Sometimes |= optOut
		}
		pending = append(pending, t.earlier...)
	}
}

func (l *Layout) use(part Part) *Use {
	if l.uses[part] == nil {
		l.uses[part] = &Use{Always: kube.NoSubstitution | kube.NoMirroring}
	}
	return l.uses[part]
}
