// Package advice holds the fix of a diagnostic with its options and commands as
// data, so that each front end can name them as its own users know them.
package advice

import (
	"fmt"
	"slices"
)

// Kind is a sort of term.
type Kind uint8

// The kinds of term.
const (
	// IsText is the same to all users.
	IsText Kind = iota
	// IsOption names an option, perhaps with a value.
	IsOption
	// IsOrder tells the user to set an option.
	IsOrder
	// IsCommand names a command, perhaps with an option.
	IsCommand
)

// Term is a part of a fix.
type Term struct {
	Kind Kind
	// Name is the text, the name of the option as a flag, or the command.
	Name string
	// Value is the option's value, or the command's option.
	Value string
}

// Text returns a term for text from the input, which must not be part of a format.
func Text(text string) Term { return Term{Kind: IsText, Name: text} }

// Option returns a term that names an option. The value may be empty.
func Option(name, value string) Term { return Term{IsOption, name, value} }

// Pass returns a term that tells the user to set an option. The value may be empty.
func Pass(name, value string) Term { return Term{IsOrder, name, value} }

// Command returns a term that names a command. The option may be empty.
func Command(name, option string) Term { return Term{IsCommand, name, option} }

// Advice is a fix that names options or commands.
type Advice struct {
	format string
	terms  []Term
}

// Slot is embedded in transform.Diagnostic. It exports nothing, so it adds nothing to the public API.
type Slot struct{ advice *Advice }

func (s *Slot) slot() *Slot { return s }

// diagnostic is a *transform.Diagnostic.
type diagnostic interface{ slot() *Slot }

// Of returns the advice of a diagnostic, or nil if its fix is plain text.
func Of(d diagnostic) *Advice { return d.slot().advice }

// Set gives a diagnostic its advice, and returns the text for its Fix in the wording of the command line.
// It takes a format with %s for each term. Without terms, that is plain text and there is no Advice.
func Set(d diagnostic, format string, terms ...Term) string {
	d.slot().advice = nil
	if len(terms) == 0 {
		return format
	}
	d.slot().advice = &Advice{format, terms}
	return Of(d).In(Flags)
}

// Wording names the options and the commands for the users of one front end.
type Wording func(Term) string

// In returns the fix in a wording.
func (a *Advice) In(wording Wording) string {
	words := make([]any, len(a.terms))
	for i, term := range a.terms {
		words[i] = term.Name
		if term.Kind != IsText {
			words[i] = wording(term)
		}
	}
	return fmt.Sprintf(a.format, words...)
}

// Flags is the wording of the command line.
func Flags(term Term) string {
	switch {
	case term.Kind == IsCommand && term.Value == "":
		return "`flux-transform " + term.Name + "`"
	case term.Kind == IsCommand:
		return "`flux-transform " + term.Name + " --" + term.Value + "`"
	case term.Kind == IsOrder:
		return "pass " + Flags(Option(term.Name, term.Value))
	case term.Value == "":
		return "--" + term.Name
	default:
		return "--" + term.Name + " " + term.Value
	}
}

// Text returns the first of the terms that is text: the part of a fix that is particular to the input.
func (a *Advice) Text() string {
	if i := slices.IndexFunc(a.terms, func(term Term) bool { return term.Kind == IsText }); i >= 0 {
		return a.terms[i].Name
	}
	return ""
}
