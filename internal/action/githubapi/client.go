// Package githubapi makes the Action's calls to GitHub's REST API: pull requests, comments and signed commits.
// Each is tried again after a server error or a rate limit.
package githubapi

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Client talks to the API about one repository.
type Client struct {
	api               *github.Client
	owner, repository string
}

// NewClient returns a client for the API at a URL.
func NewClient(apiURL, token, owner, repository string) (Client, error) {
	// The library's own check would fail a retry by this machine's clock, without asking the server.
	api, err := github.NewClient(github.WithURLs(&apiURL, nil), github.WithAuthToken(token), github.WithTimeout(time.Minute), github.WithDisableRateLimitCheck())
	return Client{api, owner, repository}, err
}

// withRetries repeats a whole operation and not its last request, so that it looks again before it creates anything twice.
func withRetries[T any](ctx context.Context, operation func() (T, error)) (result T, err error) {
	err = network.Unattended.Retry(ctx, func() error {
		result, err = operation()
		if temporary, wait := isTemporary(err); temporary {
			return network.Temporary(err, wait)
		}
		return err
	})
	return result, err
}

// isTemporary reports whether another try may succeed, and how long to wait for it. GitHub signals a rate limit with 403 or 429.
func isTemporary(err error) (bool, time.Duration) {
	response, message := answerIn(err) //nolint:bodyclose // The library has closed it.
	if response == nil {
		_, isNetwork := errors.AsType[*url.Error](err)
		return isNetwork, 0
	}
	status, header := response.StatusCode, response.Header
	seconds, secondsErr := strconv.Atoi(header.Get("Retry-After"))
	reset, resetErr := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	switch {
	case status < http.StatusInternalServerError && status != http.StatusForbidden && status != http.StatusTooManyRequests:
		return false, 0
	case secondsErr == nil:
		return true, time.Duration(seconds) * time.Second
	case resetErr == nil && header.Get("X-RateLimit-Remaining") == "0":
		return true, time.Until(time.Unix(reset, 0))
	case status >= http.StatusInternalServerError:
		return true, 0
	default:
		return status == http.StatusTooManyRequests || strings.Contains(message, "rate limit"), time.Minute
	}
}

// answerIn returns the server's answer that an error is about, or nil.
func answerIn(err error) (response *http.Response, message string) {
	if e, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return e.Response, e.Message
	}
	if e, ok := errors.AsType[*github.RateLimitError](err); ok {
		return e.Response, e.Message
	}
	if e, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		return e.Response, e.Message
	}
	return nil, ""
}

// IsDenied reports whether an error says that the token may not do what was asked.
func IsDenied(err error) bool {
	isLimited, _ := isTemporary(err)
	return !isLimited && (status(err) == http.StatusForbidden || status(err) == http.StatusNotFound)
}

func status(err error) int {
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return refusal.Response.StatusCode
	}
	return 0
}
