package network

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"syscall"
	"testing"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
)

func TestWhatAStatusStandsFor(t *testing.T) {
	for kind, codes := range map[Kind][]int{
		NotFound: {404, 410}, NotAllowed: {401, 403, 407}, Unreachable: {408, 429, 500, 503}, Invalid: {400, 405, 501},
	} {
		for _, code := range codes {
			if got := Status(code); got.Kind != kind || got.Temporary != (kind == Unreachable) {
				t.Errorf("%d: got %s, temporary: %t; want %s", code, got.Kind, got.Temporary, kind)
			}
		}
	}
}

func TestAboutGivesAKindAndASubject(t *testing.T) {
	inRequest := func(err error) error {
		return &url.Error{Op: "Get", URL: "https://example.com/?token=secret", Err: err}
	}
	for name, c := range map[string]struct {
		err  error
		kind Kind
		text string
	}{
		"a known failure":      {inRequest(Errorf(NotFound, "no tag")), NotFound, "app: not found: no tag"},
		"one with a subject":   {&Error{Kind: TagTaken, Subject: "other"}, TagTaken, "other: tag taken"},
		"a cancellation":       {inRequest(context.Canceled), "", "context canceled"},
		"a deadline":           {inRequest(context.DeadlineExceeded), "", "context deadline exceeded"},
		"a limit":              {&tarball.LimitError{What: "too many files"}, PastLimit, "app: past a limit: too many files"},
		"plain HTTP":           {inRequest(http.ErrSchemeMismatch), Unreachable, "app: not reachable: the server answers without TLS"},
		"a file":               {&fs.PathError{Op: "write", Path: "a", Err: errors.New("full")}, Local, "app: local failure: write a: full"},
		"a program":            {&exec.Error{Name: "git", Err: errors.New("missing")}, Local, `app: local failure: exec: "git": missing`},
		"a token in the query": {inRequest(errors.New("odd")), Invalid, "app: invalid: odd"},
		"control characters":   {errors.New("a\nb\x1b[2J"), Invalid, "app: invalid: a b [2J"},
	} {
		if got := About("app", c.err); KindOf(got) != c.kind || fmt.Sprint(got) != c.text {
			t.Errorf("%s: got %q of the kind %q, want %q", name, got, KindOf(got), c.text)
		}
	}
	if err := About("app", nil); err != nil {
		t.Errorf("success became %v", err)
	}
}

func TestAboutLeavesASharedErrorAsItIs(t *testing.T) {
	shared := Errorf(NotFound, "no tag")
	for _, subject := range []string{"a", "b"} {
		if got := About(subject, shared).Error(); got != subject+": not found: no tag" {
			t.Errorf("%s: got %s", subject, got)
		}
	}
}

func TestAConnectionThatBrokeIsTriedAgainAndOneThatWasRefusedIsNot(t *testing.T) {
	for err, want := range map[error]bool{
		io.EOF: true, io.ErrUnexpectedEOF: true, syscall.ECONNRESET: true,
		&net.OpError{Op: "write", Err: syscall.EPIPE}:                   true,
		&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}:             false,
		&net.OpError{Op: "dial", Err: &net.DNSError{IsTemporary: true}}: true,
		&net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}}:  false,
	} {
		if got := broken(err); got.Kind != Unreachable || got.Temporary != want {
			t.Errorf("%v: got %s, temporary: %t", err, got.Kind, got.Temporary)
		}
	}
}
