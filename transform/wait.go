package transform

import (
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// waiter notes the live values that an object lacks, so that a later pass can bring them.
type waiter struct {
	*recorder
	session *live.Session
	// needs are the values that the object lacks, and isHeld is set if it cannot do without them.
	needs  []live.Source
	isHeld bool
}

// lack reports that a live value is missing at a place. If the value may yet come, the
// object is held back, unless the place is left for another program.
func (w *waiter) lack(place Place, err *live.Error, isLeft bool) {
	message, isMissing := w.secretValues.Redact(err.Error()), live.IsMissing(err)
	if isMissing {
		w.needs, w.isHeld = append(w.needs, err.Source), w.isHeld || !isLeft
	}
	switch {
	case isLeft && isMissing:
		w.warn(place, rules.LiveValue, leftAnnotation+message, "to resolve it, pass the object with %s", advice.Option("objects", "FILE"))
	case isMissing:
		w.warn(place, rules.Waiting, message, "")
	default:
		w.liveFault(place, message, isLeft)
	}
	w.about(err.Variable)
}

const leftAnnotation = "the annotation is left as it is: "

func (w *waiter) liveFault(place Place, message string, isLeft bool) {
	message = w.secretValues.Redact(message)
	if isLeft {
		w.warn(place, rules.LiveValue, leftAnnotation+message, "")
	} else {
		w.fail(place, rules.LiveValue, message, "")
	}
}

// hold tells the session what an object, which may be nil, still needs. It
// returns whether the object is to be left out, as only a whole document can be.
func (w *waiter) hold(object *yamledit.Node, isDocument bool) (isLeftOut bool) {
	if w.needs == nil || w.session == nil {
		return false
	}
	isLeftOut = w.isHeld && isDocument
	w.session.Hold(live.Hold{Object: kube.RefTo(object), IsLeftOut: isLeftOut}, w.needs)
	w.needs, w.isHeld = nil, false
	return isLeftOut
}
