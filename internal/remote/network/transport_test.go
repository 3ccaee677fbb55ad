package network

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestARequestIsRepeatedOnlyIfItCanBeSentWhole(t *testing.T) {
	for name, c := range map[string]struct {
		method string
		body   io.Reader
		want   int32
	}{
		"a body that can be read again": {http.MethodPut, strings.NewReader("layer"), 3},
		"a stream":                      {http.MethodPut, io.MultiReader(strings.NewReader("layer")), 1},
		"a part of an upload":           {http.MethodPatch, strings.NewReader("layer"), 1},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				if body, _ := io.ReadAll(r.Body); string(body) != "layer" || r.Referer() != "" {
					t.Errorf("got the body %q and the referer %q", body, r.Referer())
				}
				w.WriteHeader(http.StatusServiceUnavailable)
			}))
			defer server.Close()
			request, err := http.NewRequestWithContext(t.Context(), c.method, server.URL, c.body)
			if err != nil {
				t.Fatal(err)
			}
			request.Header.Set("Referer", server.URL+"?token=secret")
			response, err := NewTransport(Options{Attempts: 3, Pause: time.Microsecond}, nil).RoundTrip(request)
			if err == nil {
				_ = response.Body.Close()
			}
			if KindOf(err) != Unreachable || requests.Load() != c.want {
				t.Errorf("got %v after %d requests, want %d", err, requests.Load(), c.want)
			}
		})
	}
}
