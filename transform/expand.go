package transform

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flux-transform/flux-transform/internal/core/live"
	"github.com/flux-transform/flux-transform/internal/core/placeholder"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
)

// expansion is a text with its placeholders evaluated, before it has a type.
type expansion struct {
	// edits turn the scalar's value into the result; text is the result for the expanded range.
	edits []yamledit.Edit
	text  string

	// whole is set if the text was one placeholder and nothing else.
	whole bool
	// opensWithValue is set if the result does not start with the author's own text.
	opensWithValue bool
	// isOneValue is set if the result is what one variable holds.
	isOneValue bool
	// unfinished is set if a placeholder remains for another program, or only escapes were met.
	unfinished bool
	// embedded is set for a file inside a scalar.
	embedded bool
	// isDecoded is set once a workaround for Flux has been undone.
	isDecoded bool
	// mayDiffer is set if a difference from Flux is intended, or has been reported.
	mayDiffer bool

	usage
	// pieces has a change for each placeholder of a file, which is too long to be one change.
	pieces []Change
}

// usage is the variables that went into a text.
type usage struct {
	variables []string
	secret    bool
}

func (u *usage) add(other usage) {
	u.secret = u.secret || other.secret
	// A text with more names than this is a file, whose pieces have their own lists.
	const searchable = 64
	for _, name := range other.variables {
		if len(u.variables) > searchable || !slices.Contains(u.variables, name) {
			u.variables = append(u.variables, name)
		}
	}
}

// expand evaluates the placeholders in n.Value[start:end]. It returns false after reporting a fault.
func (s *scope) expand(n *yamledit.Node, start, end int, others foreign) (expansion, bool) {
	text := n.Value[start:end]
	tokens, err := placeholder.Scan(text, s.options.Limits.PlaceholderDepth)
	if err != nil {
		s.diagnostics = append(s.diagnostics, limitFault(s.place(n), err.Error(), "placeholderDepth", s.options.Limits.PlaceholderDepth))
		return expansion{}, false
	}

	e := expansion{embedded: n.Style >= yamledit.Block && strings.Contains(strings.TrimRight(text, "\n"), "\n")}
	var values []placeholder.Value
	ok, left := true, false
	lines := lineFinder{text: text}
	for _, token := range tokens {
		if s.grown > s.options.Limits.OutputBytes {
			return expansion{}, false
		}
		value, used, err := s.evaluate(token, others)
		if err == nil && e.embedded {
			value.Text, err = s.indented(value.Text, lines.from(token.Start), text[token.End:])
		}
		switch lack, isLacking := errors.AsType[*live.Error](err); {
		case isLacking:
			s.lack(s.placeAt(n, n.PositionAt(start+token.Start)), lack, false)
			left = true
		case errors.Is(err, errLeft):
			left = left || token.Kind != placeholder.Escape
		case err != nil:
			s.tokenFault(n, start, token, err)
			ok = false
		default:
			s.grown += len(value.Text)
			e.add(used)
			if token.Kind != placeholder.Escape {
				values = append(values, value)
			}
			if s.keepsChanges && (e.embedded || n.Style == yamledit.Verbatim) {
				place := s.placeAt(n, n.PositionAt(start+token.Start))
				e.pieces = append(e.pieces, s.change(place, ruleText, token.Text, yamledit.Quote(value.Text), used))
			}
			e.edits = append(e.edits, yamledit.Edit{Start: token.Start, End: token.End, Text: value.Text})
		}
	}
	if !ok {
		return expansion{}, false
	}

	if s.hasSecondPass() {
		escapeForSecondPass(text, e.edits)
	}
	e.text = yamledit.Apply(text, e.edits)
	e.mayDiffer = s.hasSecondPass() && strings.Contains(e.text, "$$")
	e.unfinished = left || len(values) == 0
	e.whole = len(tokens) == 1 && len(tokens[0].Text) == len(text)
	e.opensWithValue = len(e.edits) > 0 && e.edits[0].Start == 0
	e.isOneValue = slices.ContainsFunc(values, func(v placeholder.Value) bool { return !v.Literal && v.Text == e.text }) ||
		e.whole && len(values) == 1 && !values[0].Literal
	for i := range e.edits {
		e.edits[i].Start += start
		e.edits[i].End += start
	}
	return e, true
}

var (
	// errLeft is for a placeholder that stays as it is written.
	errLeft      = errors.New("left")
	errMalformed = errors.New("malformed")
	errBinary    = errors.New("the value is not UTF-8 text")
)

func (s *scope) evaluate(token placeholder.Token, others foreign) (value placeholder.Value, used usage, err error) {
	keep := s.options.Undefined == UndefinedKeep
	_, defined := s.options.Variables[token.Name]
	defined = defined || s.options.Live.Pending(token.Name) != nil
	isMalformed := token.Kind == placeholder.Malformed
	switch {
	case token.Kind == placeholder.Escape && !s.hasSecondPass():
		return placeholder.Value{Text: "$"}, used, nil
	case others.isMutationToken(token), (isMalformed || !defined) && (keep || others.owns(token)):
		return value, used, errLeft
	case isMalformed:
		return value, used, errMalformed
	}

	missing, room := false, s.options.Limits.OutputBytes-s.grown
	var lack *live.Error
	value, err = placeholder.Evaluator{
		MaxBytes: room,
		Lookup: func(name string) (string, bool) {
			variable, defined := s.options.Variables[name]
			used.add(usage{[]string{name}, variable.Secret})
			missing = missing || !defined
			if !defined {
				lack = cmp.Or(lack, s.options.Live.Pending(name))
			}
			return variable.Value, defined || s.options.Undefined == UndefinedEmpty
		},
	}.Eval(token)
	switch {
	case lack != nil:
		err = lack
	case keep && missing:
		err = errLeft
	case len(value.Text) > room:
		err = placeholder.ErrTooLarge
	case !utf8.ValidString(value.Text):
		err = errBinary
	}
	return value, used, err
}
