package placeholder

import (
	"errors"
	"fmt"
	"strings"

	"github.com/drone/envsubst/parse"
)

// Value is the result of an expression.
type Value struct {
	Text string
	// Literal is set when Text holds text of the expression itself, such as a
	// default, and not only the value of a variable.
	Literal bool
}

// UndefinedError is the error for a variable that is read and has no value.
type UndefinedError struct{ Name string }

func (e *UndefinedError) Error() string { return fmt.Sprintf("variable %s is not defined", e.Name) }

// RequiredError is the error for ${name:?message} when name is unset or empty.
type RequiredError struct{ Name, Message string }

func (e *RequiredError) Error() string {
	text := fmt.Sprintf("variable %s is required, and is empty or not defined", e.Name)
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

// Errors of evaluation. Like the two above, they never hold a variable's value.
var (
	ErrTooLarge  = errors.New("the result is too large")
	ErrBadOffset = errors.New("the offset or length of the substring is not a number")
)

// Evaluator gives expressions their values.
type Evaluator struct {
	// Lookup is called for each variable that is read, and for no other.
	Lookup func(name string) (value string, defined bool)
	// MaxBytes bounds a result, and each step towards it.
	MaxBytes int
}

// Eval evaluates a token of the kind Expression.
func (e Evaluator) Eval(token Token) (Value, error) { return e.eval(token.expression) }

func (e Evaluator) eval(expression *parse.FuncNode) (Value, error) {
	value, defined := e.Lookup(expression.Param)
	switch expression.Name {
	case "=", ":=", ":-":
		if value == "" {
			return e.join(expression.Args...)
		}
		return Value{Text: value}, nil
	case ":+":
		if value == "" {
			return Value{}, nil
		}
		return e.join(expression.Args...)
	case ":?":
		if value == "" {
			return Value{}, &RequiredError{Name: expression.Param, Message: message(expression.Args)}
		}
		return Value{Text: value}, nil
	}
	if !defined {
		return Value{}, &UndefinedError{Name: expression.Param}
	}

	arguments := make([]string, len(expression.Args))
	for i, argument := range expression.Args {
		result, err := e.join(argument)
		if err != nil {
			return Value{}, err
		}
		arguments[i] = result.Text
	}
	text, err := operate(expression.Name, value, arguments, e.MaxBytes)
	return Value{Text: text}, err
}

func (e Evaluator) join(parts ...parse.Node) (Value, error) {
	var text strings.Builder
	literal := false
	for _, part := range parts {
		switch part := part.(type) {
		case *parse.TextNode:
			text.WriteString(part.Value)
			literal = true
		case *parse.FuncNode:
			nested, err := e.eval(part)
			if err != nil {
				return Value{}, err
			}
			text.WriteString(nested.Text)
			literal = literal || nested.Literal
		}
		if text.Len() > e.MaxBytes {
			return Value{}, ErrTooLarge
		}
	}
	return Value{Text: text.String(), Literal: literal}, nil
}

// message does not evaluate the variables in it, since they may be secret.
func message(parts []parse.Node) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *parse.TextNode:
			text.WriteString(part.Value)
		case *parse.FuncNode:
			text.WriteString("${" + part.Param + "}")
		}
	}
	return text.String()
}
