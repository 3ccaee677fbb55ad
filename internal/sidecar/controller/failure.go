package controller

import "fmt"

// outlook says how a failure can end, and so when to try again and which condition to set.
type outlook uint8

const (
	// retried may pass by itself, and is tried again with a growing delay.
	retried outlook = iota
	// stalled lasts until someone changes an input.
	stalled
	// awaited is no fault: a watch will tell when it is over.
	awaited
)

// failure is why a SourceTransform is not ready. Its message never holds a secret value.
type failure struct {
	outlook outlook
	reason  string
	message string
}

func (f *failure) Error() string { return f.message }

func (o outlook) fail(reason, format string, arguments ...any) error {
	return &failure{outlook: o, reason: reason, message: fmt.Sprintf(format, arguments...)}
}
