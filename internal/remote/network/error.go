package network

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
)

// Kind says what went wrong, so that a caller can choose a fix.
type Kind string

// The kinds of failure.
const (
	// Invalid is a URL, a version or an answer that makes no sense.
	Invalid Kind = "invalid"
	// NotFound means that the server answered, and lacks the thing.
	NotFound Kind = "not found"
	// NoRepository is a repository that a registry lacks, and does not create on a push.
	NoRepository Kind = "no such repository"
	// NotAllowed means that credentials are missing or too weak. Some servers answer so for what they lack.
	NotAllowed Kind = "not allowed"
	// Unreachable covers names, connections, certificates, timeouts and a server that keeps failing.
	Unreachable Kind = "not reachable"
	// WrongDigest is content that is not what its digest promises.
	WrongDigest Kind = "wrong digest"
	// PastLimit is content that is too large.
	PastLimit Kind = "past a limit"
	// TagTaken is a tag that the destination has with another digest.
	TagTaken Kind = "tag taken"
	// OwnTag is such a tag in a repository that may be the user's own. It is never moved.
	OwnTag Kind = "tag in use"
	// TwoSources is a destination to which two different sources would be copied.
	TwoSources Kind = "two sources"
	// Local is a fault of this machine: a full disk, a missing program.
	Local Kind = "local failure"
)

// Error is a failure with its kind. It holds no credential.
type Error struct {
	Kind Kind
	// Subject is the URL or reference that failed.
	Subject string
	Reason  string
	// Limit and Max are the name and the value of the limit, for PastLimit.
	Limit string
	Max   int
	// Temporary means that Retry tries again.
	Temporary bool

	retryAfter time.Duration
	cause      error
}

func (e *Error) Error() string {
	parts := []string{e.Subject, string(e.Kind), e.Reason}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func (e *Error) Unwrap() error { return e.cause }

// Errorf returns an Error that has no subject yet.
func Errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Reason: oneLine(fmt.Sprintf(format, args...))}
}

// oneLine keeps text from a server or a manifest from steering a terminal.
func oneLine(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, text)
}

// KindOf returns the kind of err. It is empty for nil, and for the error of a context.
func KindOf(err error) Kind {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Kind
	}
	return ""
}

// About returns err as an *Error, and gives it the subject if it has none. Nil and the error of a context stay.
func About(subject string, err error) error {
	known, ok := errors.AsType[*Error](err)
	switch tooLarge, isLimit := errors.AsType[*tarball.LimitError](err); {
	case err == nil:
		return nil
	case ok:
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, context.DeadlineExceeded):
		return context.DeadlineExceeded
	case isLimit:
		known = &Error{Kind: PastLimit, Reason: tooLarge.What, Limit: tooLarge.Limit, Max: tooLarge.Max}
	case lacksTLS(err):
		known = Errorf(Unreachable, "the server answers without TLS")
	case isLocal(err):
		known = Errorf(Local, "%v", err)
	default:
		known = Errorf(Invalid, "%v", withoutURL(err))
	}
	failure := *known
	if failure.Subject == "" {
		failure.Subject = oneLine(subject)
	}
	return &failure
}

// Status returns the failure that an HTTP status stands for.
func Status(code int) *Error {
	failure := Errorf(Invalid, "%s", strings.TrimSpace(fmt.Sprintf("the server answered %d %s", code, http.StatusText(code))))
	switch {
	case code == http.StatusNotFound, code == http.StatusGone:
		failure.Kind = NotFound
	case code == http.StatusUnauthorized, code == http.StatusForbidden, code == http.StatusProxyAuthRequired:
		failure.Kind = NotAllowed
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= 500 && code != http.StatusNotImplemented:
		failure.Kind, failure.Temporary = Unreachable, true
	}
	return failure
}

// broken returns the failure of a connection. One that broke is worth another try; one that was refused is not.
func broken(err error) *Error {
	failure := Errorf(Unreachable, "%v", withoutURL(err))
	operation, onConnection := errors.AsType[*net.OpError](err)
	lookup, onLookup := errors.AsType[*net.DNSError](err)
	failure.Temporary = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) ||
		onConnection && (operation.Op == "read" || operation.Op == "write" || operation.Op == "readfrom") ||
		onLookup && lookup.IsTemporary
	return failure
}

// lacksTLS reports a server that speaks plain HTTP. That gets its kind only in About: where HTTP is tried next, the
// failure of that try is the one to find.
func lacksTLS(err error) bool {
	return errors.As(err, new(tls.RecordHeaderError)) || errors.Is(err, http.ErrSchemeMismatch)
}

// isLocal reports whether err is about a file or a program of this machine.
func isLocal(err error) bool {
	return errors.As(err, new(*fs.PathError)) || errors.As(err, new(*os.LinkError)) ||
		errors.As(err, new(*exec.Error)) || errors.As(err, new(*exec.ExitError))
}

// withoutURL drops the URL that net/http adds, whose query may hold a token.
func withoutURL(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}

var digestSuffix = regexp.MustCompile(`@sha\d+:[0-9a-f]*$`)

// Redact returns a URL or a reference without the parts that may hold a credential: the user and the query.
func Redact(address string) string {
	parsed, err := url.Parse(address)
	if err == nil && parsed.Host != "" {
		parsed.User, parsed.RawQuery, parsed.Fragment = nil, "", ""
		return parsed.String()
	}
	digest := digestSuffix.FindString(address)
	scheme, rest, hasScheme := strings.Cut(strings.TrimSuffix(address, digest), "://")
	if hasScheme {
		scheme += "://"
	} else {
		scheme, rest = "", scheme
	}
	rest, _, _ = strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
	return scheme + rest + digest
}
