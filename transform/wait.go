package transform

import (
	"github.com/flux-transform/flux-transform/internal/core/advice"
	"github.com/flux-transform/flux-transform/internal/core/kube"
	"github.com/flux-transform/flux-transform/internal/core/live"
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// lack reports a place that gets no live value. If the value may yet come, the
// object is held back, unless the place is left for another program.
func (s *scope) lack(place Place, err *live.Error, isLeft bool) {
	message, isMissing := s.secretValues.Redact(err.Error()), live.IsMissing(err)
	if isMissing {
		s.needs, s.isHeld = append(s.needs, err.Source), s.isHeld || !isLeft
	}
	defer s.about(err.Variable)
	switch {
	case isLeft && isMissing:
		s.warn(place, rules.LiveValue, leftAnnotation+message, "to resolve it, pass the object with %s", advice.Option("objects", "FILE"))
	case isMissing:
		s.warn(place, rules.Waiting, message, "")
	default:
		s.liveFault(place, message, isLeft)
	}
}

const leftAnnotation = "the annotation is left as it is: "

func (s *scope) liveFault(place Place, message string, isLeft bool) {
	if message = s.secretValues.Redact(message); isLeft {
		s.warn(place, rules.LiveValue, leftAnnotation+message, "")
	} else {
		s.fail(place, rules.LiveValue, message, "")
	}
}

// hold reports what an object, which may be nil, still needs. If it is a
// document of its own, that is left out of the output.
func (s *scope) hold(object *yamledit.Node, isDocument bool) {
	if s.needs == nil || s.file.Handling == Copy {
		return
	}
	s.isLeftOut = s.isHeld && isDocument
	s.options.Live.Hold(live.Hold{Object: kube.RefTo(object), IsLeftOut: s.isLeftOut}, s.needs)
	s.needs, s.isHeld = nil, false
}

// leaveOut keeps the document's marker, so that the documents of a stream keep their numbers.
func (s *scope) leaveOut() {
	s.edits = []yamledit.Edit{{Start: s.source.Offset, End: s.source.Offset + len(s.source.Text), Text: "---\n"}}
	s.objects, s.changes, s.images, s.holdsSecret = 0, nil, nil, false
}
