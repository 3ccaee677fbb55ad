package githubapi

import (
	"errors"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/google/go-github/v93/github"
)

func TestWhichFailuresAreTriedAgain(t *testing.T) {
	answer := func(status int, message, retryAfter string) error {
		return &github.ErrorResponse{Message: message, Response: &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {retryAfter}}}}
	}
	for name, c := range map[string]struct {
		err               error
		temporary, denied bool
		wait              time.Duration
	}{
		"success":                 {},
		"a broken connection":     {err: &url.Error{Err: errors.New("reset")}, temporary: true},
		"a server error":          {err: answer(502, "", ""), temporary: true},
		"a limit with a wait":     {err: answer(403, "", "7"), temporary: true, wait: 7 * time.Second},
		"a limit in words":        {err: answer(403, "a secondary rate limit", ""), temporary: true, wait: time.Minute},
		"too many requests":       {err: answer(429, "", ""), temporary: true, wait: time.Minute},
		"a weak token":            {err: answer(403, "not accessible", ""), denied: true},
		"a hidden repository":     {err: answer(404, "", ""), denied: true},
		"a request that is wrong": {err: answer(422, "", "7")},
	} {
		temporary, wait := isTemporary(c.err)
		if temporary != c.temporary || temporary && wait != c.wait || IsDenied(c.err) != c.denied {
			t.Errorf("%s: got %t after %s, denied: %t", name, temporary, wait, IsDenied(c.err))
		}
	}
}
