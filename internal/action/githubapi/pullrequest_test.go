package githubapi

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// exchange is a request that the server expects, and its answer.
type exchange struct {
	// request is the method and the address, less the repository's prefix. The body is compared unless it is empty.
	request, body string
	status        int
	answer        string
}

// expecting returns a client whose server wants just these requests, in order. Its retries hardly wait.
func expecting(t *testing.T, exchanges ...exchange) Client {
	t.Helper()
	usual := network.Unattended
	network.Unattended.Pause = time.Microsecond
	pending := make(chan exchange, len(exchanges))
	for _, e := range exchanges {
		pending <- e
	}
	close(pending)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		want, request := <-pending, r.Method+" "+strings.TrimPrefix(r.URL.RequestURI(), "/repos/org/repo/")
		body, _ := io.ReadAll(r.Body)
		if request != want.request || want.body != "" && !isSameJSON(string(body), want.body) {
			t.Errorf("got %s %s, want %s %s", request, body, want.request, want.body)
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.WriteHeader(want.status)
		_, _ = io.WriteString(w, want.answer)
	}))
	t.Cleanup(func() {
		server.Close()
		network.Unattended = usual
		for e := range pending {
			t.Errorf("%s was not sent", e.request)
		}
	})
	client, err := NewClient(server.URL+"/", "token", "org", "repo")
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func isSameJSON(a, b string) bool {
	var x, y any
	return json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil && reflect.DeepEqual(x, y)
}

const listPulls = "GET pulls?base=main&head=org%3Atopic&state=open"

var (
	noPull  = exchange{listPulls, "", 200, `[]`}
	onePull = exchange{listPulls, "", 200, `[{"number":7,"html_url":"old"}]`}
)

func TestAPullRequestIsOpenedOnlyOnce(t *testing.T) {
	create := func(status int, answer string) exchange {
		return exchange{"POST pulls", `{"title":"T","body":"B","head":"topic","base":"main"}`, status, answer}
	}
	edit := exchange{"PATCH pulls/7", `{"title":"T","body":"B"}`, 200, `{}`}
	for name, c := range map[string]struct {
		exchanges []exchange
		url       string
		status    int
	}{
		"none is open":             {[]exchange{noPull, create(201, `{"html_url":"new"}`)}, "new", 0},
		"one is open":              {[]exchange{onePull, edit}, "old", 0},
		"another run was faster":   {[]exchange{noPull, create(422, `{}`), onePull, edit}, "old", 0},
		"made in spite of a 502":   {[]exchange{noPull, create(502, `{}`), onePull, edit}, "old", 0},
		"the first error says why": {[]exchange{noPull, create(422, `{}`), {listPulls, "", 404, `{}`}}, "", 422},
		"the list is refused":      {[]exchange{{listPulls, "", 403, `{}`}}, "", 403},
		"the edit is refused":      {[]exchange{onePull, {edit.request, "", 403, `{}`}}, "", 403},
	} {
		t.Run(name, func(t *testing.T) {
			url, err := expecting(t, c.exchanges...).Open(t.Context(), Proposal{Head: "topic", Base: "main"}, "T", "B")
			if url != c.url || status(err) != c.status || (err == nil) != (c.status == 0) {
				t.Errorf("got %q and %v, want %q and the status %d", url, err, c.url, c.status)
			}
		})
	}
}

func TestOnlyAnOpenPullRequestIsClosed(t *testing.T) {
	client := expecting(t, onePull, exchange{"PATCH pulls/7", `{"state":"closed"}`, 200, `{}`}, noPull)
	for _, want := range []string{"old", ""} {
		if url, err := client.Close(t.Context(), Proposal{Head: "topic", Base: "main"}); url != want || err != nil {
			t.Errorf("got %q and %v, want %q", url, err, want)
		}
	}
}

func TestOnlyTheActionsOwnCommentIsUpdated(t *testing.T) {
	const bot, person, body = `{"type":"Bot"}`, `{"type":"User","login":"ann"}`, `{"body":"MARK\nnew"}`
	list := func(author, text string) exchange {
		return exchange{"GET issues/7/comments?per_page=100", "", 200, `[{"id":3,"html_url":"same","user":` + author + `,"body":"` + text + `"}]`}
	}
	self := func(status int, login string) exchange {
		return exchange{"GET /user", "", status, `{"login":"` + login + `"}`}
	}
	create := exchange{"POST issues/7/comments", body, 201, `{"html_url":"created"}`}
	update := exchange{"PATCH issues/comments/3", body, 200, `{"html_url":"updated"}`}
	for name, c := range map[string]struct {
		exchanges []exchange
		url       string
	}{
		"a bot's":                     {[]exchange{list(bot, `MARK\nold`), update}, "updated"},
		"one that is up to date":      {[]exchange{list(bot, `MARK\nnew`)}, "same"},
		"one that quotes the marker":  {[]exchange{list(bot, `> MARK\nold`), create}, "created"},
		"that of the token's user":    {[]exchange{list(person, `MARK\nold`), self(200, "ann"), update}, "updated"},
		"another person's copy":       {[]exchange{list(person, `MARK\nold`), self(200, "bob"), create}, "created"},
		"a copy, with a job's token":  {[]exchange{list(person, `MARK\nold`), self(403, ""), create}, "created"},
		"the token's user is unknown": {[]exchange{list(person, `MARK\nold`), self(401, "")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			url, err := expecting(t, c.exchanges...).Comment(t.Context(), 7, "MARK", "new")
			if (err != nil) != (c.url == "") || err == nil && url != c.url {
				t.Errorf("got %q and %v, want %q", url, err, c.url)
			}
		})
	}
}
