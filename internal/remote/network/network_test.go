package network

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetryWaitsAsLongAsAsked(t *testing.T) {
	for header, want := range map[string]time.Duration{"7": 7 * time.Second, "Sat, 01 Jan 2000 00:00:30 GMT": 30 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			start, tries := time.Now(), 0
			err := Options{}.Retry(t.Context(), func() error {
				if tries++; tries > 1 {
					return nil
				}
				return &Error{Temporary: true, retryAfter: retryAfter(http.Header{"Retry-After": {header}})}
			})
			if err != nil || time.Since(start) != want {
				t.Errorf("%s: got %v after %s", header, err, time.Since(start))
			}
		})
	}
}

func get(t *testing.T, options Options, url string) error {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := NewTransport(options, nil).RoundTrip(request)
	if err != nil {
		return err
	}
	_, err = io.ReadAll(response.Body)
	return errors.Join(err, response.Body.Close())
}

func TestTransportGivesUp(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/quota":
			w.Header().Set("Retry-After", "21600")
			w.WriteHeader(http.StatusTooManyRequests)
		case "/failing":
			w.WriteHeader(http.StatusBadGateway)
		case "/stalling":
			_ = http.NewResponseController(w).Flush()
			fallthrough
		default:
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	options := Options{Attempts: 3, Pause: time.Microsecond}
	for path, want := range map[string]int32{"/quota": 1, "/failing": 3} {
		requests.Store(0)
		err := options.Retry(t.Context(), func() error { return get(t, options, server.URL+path) })
		if KindOf(err) != Unreachable || requests.Load() != want {
			t.Errorf("%s: got %v after %d requests", path, err, requests.Load())
		}
	}
	for _, path := range []string{"/silent", "/stalling"} {
		if err := get(t, Options{Silence: 50 * time.Millisecond}, server.URL+path); KindOf(err) != Unreachable {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestRedact(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	for text, want := range map[string]string{
		"https://user:secret@example.com/a@1?token=secret": "https://example.com/a@1",
		"https://user:sec/r%t@example.com/a?secret":        "https://example.com/a",
		"user:secret@example.com/app:1" + digest:           "example.com/app:1" + digest,
		"git@example.com:org/app":                          "example.com:org/app",
		"example.com/app" + digest:                         "example.com/app" + digest,
	} {
		if got := Redact(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
