// Package servers starts real servers on loopback for tests: an OCI registry, a Helm repository and Git over HTTP.
// Each can ask for a password and fail at random, and stops with its test.
package servers

import (
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Options say how a server behaves. The zero value is open and reliable.
type Options struct {
	// User and Password are asked for, if Password is set.
	User, Password string
	// Failures is the share of requests that get 429, 503 or a broken connection. Seed makes the draws repeatable.
	Failures float64
	Seed     uint64
}

// Request is one that a server got.
type Request struct {
	Method, Path string
	// Authorized means that it had credentials, right or wrong.
	Authorized bool
}

// Interceptor sees a request before the server does, and reports whether it has answered it.
type Interceptor func(http.ResponseWriter, *http.Request) bool

// Server is what all servers have in common.
type Server struct {
	// URL is http://Host, and Host is 127.0.0.1:PORT.
	URL, Host string

	options     Options
	server      *httptest.Server
	mutex       sync.Mutex
	random      *rand.Rand
	requests    []Request
	interceptor Interceptor
}

// New serves a handler.
func New(t testing.TB, options Options, handler http.Handler) *Server {
	t.Helper()
	s := &Server{options: options, random: rand.New(rand.NewPCG(options.Seed, 0))}
	s.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, handler) }))
	s.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.server.Start()
	t.Cleanup(s.Stop)
	s.URL, s.Host = s.server.URL, s.server.Listener.Addr().String()
	return s
}

// Stop makes the server refuse connections.
func (s *Server) Stop() {
	s.server.CloseClientConnections()
	s.server.Close()
}

// TakeRequests returns the requests since the last call.
func (s *Server) TakeRequests() []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	taken := slices.Clone(s.requests)
	s.requests = nil
	return taken
}

// Intercept sets the interceptor. Nil removes it.
func (s *Server) Intercept(interceptor Interceptor) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.interceptor = interceptor
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, handler http.Handler) {
	s.mutex.Lock()
	s.requests = append(s.requests, Request{r.Method, r.URL.Path, r.Header.Get("Authorization") != ""})
	fails, how, interceptor := s.random.Float64() < s.options.Failures, s.random.IntN(4), s.interceptor
	s.mutex.Unlock()

	user, password, _ := r.BasicAuth()
	switch {
	case interceptor != nil && interceptor(w, r):
	case fails && how == 0:
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	case fails && how == 1:
		w.WriteHeader(http.StatusServiceUnavailable)
	case fails && how == 2:
		panic(http.ErrAbortHandler)
	case s.options.Password != "" && (user != s.options.User || password != s.options.Password):
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	case fails:
		breakOff(w, r, handler)
	default:
		handler.ServeHTTP(w, r)
	}
}

// breakOff does what was asked, and then loses half of the answer, or all of an empty one.
func breakOff(w http.ResponseWriter, r *http.Request, handler http.Handler) {
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, r)
	if body := answer.Body.Bytes(); answer.Code == http.StatusOK && len(body) > 1 && r.Method != http.MethodHead {
		for name, values := range answer.Header() {
			w.Header()[name] = slices.Clone(values)
		}
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
	}
	panic(http.ErrAbortHandler)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
