package transform

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/live"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// expander evaluates placeholders, and reports those that have no value.
type expander struct {
	*recorder
	options *Options
	waiter  *waiter
	// reported holds the undefined variables that have a diagnostic.
	reported map[string]bool
}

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
	// embedded is set for a block scalar of several lines, which is taken for a file.
	embedded bool
	// isDecoded is set once a workaround for Flux has been undone.
	isDecoded bool
	// mayDiffer is set if a difference from Flux is intended, or has been reported.
	mayDiffer bool

	usage
	// pieces has one change for each placeholder in a file, since a whole file is too long to show as one.
	pieces []Change
}

// usage is the variables that went into a text.
type usage struct {
	variables []string
	secret    bool
}

func (u *usage) add(other usage) {
	u.secret = u.secret || other.secret
	// Beyond this many names, repeats are let in, to keep the time linear. Only a file has so many, and it is shown in pieces.
	const searchable = 64
	for _, name := range other.variables {
		if len(u.variables) > searchable || !slices.Contains(u.variables, name) {
			u.variables = append(u.variables, name)
		}
	}
}

// expand evaluates the placeholders in n.Value[start:end]. It returns false after reporting a fault.
func (x *expander) expand(n *yamledit.Node, start, end int, others foreign) (expansion, bool) {
	text := n.Value[start:end]
	tokens, err := placeholder.Scan(text, x.limits.PlaceholderDepth)
	if err != nil {
		x.pastLimit(x.place(n), err.Error(), "placeholderDepth", x.limits.PlaceholderDepth)
		return expansion{}, false
	}

	e := expansion{embedded: n.Style >= yamledit.Block && strings.Contains(strings.TrimRight(text, "\n"), "\n")}
	var values []placeholder.Value
	ok, left := true, false
	lines := lineFinder{text: text}
	for _, token := range tokens {
		if x.grown > x.limits.OutputBytes {
			return expansion{}, false
		}
		value, used, err := x.evaluate(token, others)
		if err == nil && e.embedded {
			value.Text, err = x.indented(value.Text, lines.from(token.Start), text[token.End:])
		}
		switch lack, isLacking := errors.AsType[*live.Error](err); {
		case isLacking:
			x.waiter.lack(x.placeIn(n, start+token.Start), lack, false)
			left = true
		case errors.Is(err, errLeft):
			left = left || token.Kind != placeholder.Escape
		case err != nil:
			x.tokenFault(n, start, token, err)
			ok = false
		default:
			x.grown += len(value.Text)
			e.add(used)
			if token.Kind != placeholder.Escape {
				values = append(values, value)
			}
			if x.keepsChanges && (e.embedded || n.Style == yamledit.Verbatim) {
				e.pieces = append(e.pieces, newChange(x.placeIn(n, start+token.Start), ruleText, token.Text, yamledit.Quote(value.Text), used))
			}
			e.edits = append(e.edits, yamledit.Edit{Start: token.Start, End: token.End, Text: value.Text})
		}
	}
	if !ok {
		return expansion{}, false
	}

	if x.options.hasSecondPass() {
		escapeForSecondPass(text, e.edits)
	}
	e.text = yamledit.Apply(text, e.edits)
	e.mayDiffer = x.options.hasSecondPass() && strings.Contains(e.text, "$$")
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

func (x *expander) evaluate(token placeholder.Token, others foreign) (value placeholder.Value, used usage, err error) {
	keep := x.options.Undefined == UndefinedKeep
	_, defined := x.options.Variables[token.Name]
	defined = defined || hooks.Of(x.options).Live.Pending(token.Name) != nil
	isMalformed := token.Kind == placeholder.Malformed
	switch {
	case token.Kind == placeholder.Escape && !x.options.hasSecondPass():
		return placeholder.Value{Text: "$"}, used, nil
	case others.isMutationToken(token), (isMalformed || !defined) && (keep || others.owns(token)):
		return value, used, errLeft
	case isMalformed:
		return value, used, errMalformed
	}

	missing, room := false, x.limits.OutputBytes-x.grown
	var lack *live.Error
	value, err = placeholder.Evaluator{
		MaxBytes: room,
		Lookup: func(name string) (string, bool) {
			variable, defined := x.options.Variables[name]
			used.add(usage{[]string{name}, variable.Secret})
			missing = missing || !defined
			if !defined {
				lack = cmp.Or(lack, hooks.Of(x.options).Live.Pending(name))
			}
			return variable.Value, defined || x.options.Undefined == UndefinedEmpty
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

// lineFinder finds the line of each placeholder. It reads each byte once, however many placeholders a line has.
type lineFinder struct {
	text            string
	start, searched int
}

// from returns the text from the start of an offset's line. Offsets must come in order.
func (l *lineFinder) from(offset int) string {
	if feed := strings.LastIndexByte(l.text[l.searched:offset], '\n'); feed >= 0 {
		l.start = l.searched + feed + 1
	}
	l.searched = offset
	return l.text[l.start:]
}

// indented gives the further lines of a value the indentation of its placeholder's line.
func (x *expander) indented(value, line, following string) (string, error) {
	lines := strings.Count(value, "\n")
	if lines == 0 {
		return value, nil
	}
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	if x.grown+len(value)+lines*len(indent) > x.limits.OutputBytes {
		return "", placeholder.ErrTooLarge
	}
	return yamledit.IndentLines(value, indent, following), nil
}

// tokenFault reports a placeholder that has no value. Its offsets count from start in n's value.
func (x *expander) tokenFault(n *yamledit.Node, start int, token placeholder.Token, err error) {
	undefined, isUndefined := errors.AsType[*placeholder.UndefinedError](err)
	if isUndefined && x.reported[undefined.Name] {
		return
	}
	place := x.placeIn(n, start+token.Start)
	written := shortened(token.Text)
	required, isRequired := errors.AsType[*placeholder.RequiredError](err)
	switch {
	case isUndefined:
		x.reported[undefined.Name] = true
		x.fail(place, rules.Undefined, err.Error(), "") // The speller adds the fix.
		x.about(undefined.Name)
	case isRequired:
		x.fail(place, rules.Required, err.Error(), "")
		x.about(required.Name)
	case errors.Is(err, placeholder.ErrTooLarge):
		x.grown = x.limits.OutputBytes + 1
		x.outputTooLarge(place)
	case errors.Is(err, errBinary):
		x.fail(place, rules.WrongType, written+": "+err.Error(), "YAML holds only text: encode the value, say as base64")
	case errors.Is(err, errMalformed):
		fix := "if another program reads it, escape it as $" + written
		if rest := strings.TrimPrefix(token.Text, "${"+token.Name); strings.HasPrefix(rest, "-") {
			fix = fmt.Sprintf("a name has only letters, digits and _, and a default is written ${%s:%s; ", token.Name, shortened(rest)) + fix
		}
		x.fail(place, rules.Malformed, written+" is not a valid placeholder", "%s or %s", advice.Text(fix), advice.Pass("undefined", "keep"))
	default:
		x.fail(place, rules.Malformed, written+": "+err.Error(), "give the variable in it a whole number")
	}
}
