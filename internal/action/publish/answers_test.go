package publish

import (
	"errors"
	"fmt"
	"os/exec"
	"testing"
)

func TestWhyARemoteSaysNo(t *testing.T) {
	for message, want := range map[string]error{
		"The requested URL returned error: 403":                           ErrDenied,
		"git@example.com: Permission denied (publickey).":                 ErrDenied,
		"! [rejected] main (fetch first)":                                 ErrContended,
		"! [remote rejected] main (cannot lock ref 'refs/heads/main')":    ErrContended,
		"Commits must have verified signatures. ! [remote rejected] main": ErrUnsigned,
		"! [remote rejected] main (protected branch hook declined)":       ErrRefused,
		"! [remote rejected] refs/rendered-from/1 (permission denied)":    ErrRefused,
		"! [remote rejected] main (Internal Server Error)":                nil,
		"fatal: repository 'https://example.com/org/app/' not found":      nil,
	} {
		err := classify(fmt.Errorf("%w: %s", &exec.ExitError{}, message))
		for _, reason := range []error{ErrDenied, ErrContended, ErrUnsigned, ErrRefused} {
			if errors.Is(err, reason) != errors.Is(want, reason) {
				t.Errorf("%s: got %v, want %v", message, err, want)
			}
		}
	}
}
