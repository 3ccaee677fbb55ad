package network

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// Transport retries requests that fail temporarily, and gives up on a silent server. It turns 429 and 5xx into errors.
// Pass its errors, and those of its responses' bodies, to About.
type Transport struct {
	options Options
	inner   *http.Transport
	// silentUntil has the time until which an address that let a connection time out is not tried again. Without it,
	// hundreds of references behind one firewall would each wait their turn.
	silentUntil sync.Map
}

// NewTransport returns a Transport with connections of its own. The TLS settings may be nil.
func NewTransport(options Options, settings *tls.Config) *Transport {
	proxy := (&httpproxy.Config{
		HTTPProxy:  options.Getenv("HTTP_PROXY", "http_proxy"),
		HTTPSProxy: options.Getenv("HTTPS_PROXY", "https_proxy"),
		NoProxy:    options.Getenv("NO_PROXY", "no_proxy"),
	}).ProxyFunc()
	t := &Transport{options: options.WithDefaults()}
	t.inner = &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
		DialContext:         t.dial,
		TLSClientConfig:     settings,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     30 * time.Second,
	}
	return t
}

func (t *Transport) dial(ctx context.Context, protocol, address string) (net.Conn, error) {
	silent := Errorf(Unreachable, "the connection to %s timed out", address)
	until, known := t.silentUntil.Load(address)
	if known && time.Now().Before(until.(time.Time)) {
		return nil, silent
	}
	connection, err := (&net.Dialer{Timeout: t.options.Silence / 2}).DialContext(ctx, protocol, address)
	failure, ok := errors.AsType[net.Error](err)
	if ok && failure.Timeout() && ctx.Err() == nil {
		t.silentUntil.Store(address, time.Now().Add(t.options.Silence))
		return nil, silent
	}
	return connection, err
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	hasBody := request.Body != nil && request.Body != http.NoBody
	// A PATCH adds to an upload, so after a failure only the caller can start that anew.
	if request.Method == http.MethodPatch || hasBody && request.GetBody == nil {
		return t.send(request, request.Body)
	}
	body, used := request.Body, false
	err = t.options.Retry(request.Context(), func() (err error) {
		if hasBody && used {
			if body, err = request.GetBody(); err != nil {
				return err
			}
		}
		used = true
		response, err = t.send(request, body) //nolint:bodyclose // The caller closes it.
		return err
	})
	return response, err
}

func (t *Transport) send(request *http.Request, body io.ReadCloser) (*http.Response, error) {
	silence := t.options.Silence
	if request.Method == http.MethodPut {
		silence *= 5 // A registry may move a whole layer before it answers.
	}
	watch := newWatch(request.Context(), silence)
	request = request.Clone(watch.ctx)
	request.Header.Del("Referer") // After a redirect it holds the first URL's query.
	if body != nil && body != http.NoBody {
		request.Body = sentBody{body, watch}
	}
	response, err := t.inner.RoundTrip(request)
	watch.timer.Stop()
	if err != nil {
		defer watch.end()
		return nil, watch.explain(err, body != nil)
	}
	response.Body = receivedBody{response.Body, watch}
	if failure := Status(response.StatusCode); failure.Temporary {
		failure.retryAfter = retryAfter(response.Header)
		_ = response.Body.Close()
		return nil, failure
	}
	return response, nil
}

// watch cancels a request once nothing has moved for a while. A bound on the whole time would not suit large layers.
type watch struct {
	parent, ctx context.Context
	cancel      context.CancelFunc
	timer       *time.Timer
	silence     time.Duration
}

func newWatch(parent context.Context, silence time.Duration) *watch {
	ctx, cancel := context.WithCancel(parent)
	return &watch{parent, ctx, cancel, time.AfterFunc(silence, cancel), silence}
}

func (w *watch) end() {
	w.timer.Stop()
	w.cancel()
}

// explain gives err its kind. A transfer that was under way is always worth another try.
func (w *watch) explain(err error, underWay bool) error {
	if w.parent.Err() != nil {
		return w.parent.Err()
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if lacksTLS(err) {
		return err
	}
	failure := broken(err)
	if w.ctx.Err() != nil {
		failure = Errorf(Unreachable, "the server sent nothing for %s", w.silence)
	}
	failure.Temporary = failure.Temporary || underWay
	return failure
}

type sentBody struct {
	io.ReadCloser
	watch *watch
}

func (b sentBody) Read(p []byte) (int, error) {
	b.watch.timer.Reset(b.watch.silence)
	return b.ReadCloser.Read(p)
}

type receivedBody struct {
	io.ReadCloser
	watch *watch
}

func (b receivedBody) Read(p []byte) (int, error) {
	b.watch.timer.Reset(b.watch.silence)
	n, err := b.ReadCloser.Read(p)
	b.watch.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.watch.explain(err, true)
	}
	return n, err
}

func (b receivedBody) Close() error {
	defer b.watch.end()
	return b.ReadCloser.Close()
}
