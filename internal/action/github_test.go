package action_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

const (
	writeToken = "token-that-may-write"
	readToken  = "token-that-may-read"
	// personalToken may write too, and belongs to the user octocat. The others are an app's.
	personalToken = "token-of-a-person"
)

// gitHub serves a private repository, acme/fleet: Git by way of git
// http-backend, and the API's calls for pull requests, comments and Git objects.
type gitHub struct {
	*repository
	server string

	mutex sync.Mutex
	pulls []*pull
	// beforePush runs once a client has seen the refs and sends its update.
	beforePush func()
	// head is the commit of the pull request that has the comments.
	head     string
	comments []*comment
	// requests has the method and the path of each so far. mishaps are yet to happen.
	requests []string
	mishaps  []mishap
}

type pull struct {
	Number int    `json:"number"`
	URL    string `json:"html_url"`
	State  string `json:"state"`
	Title  string `json:"title"`
	Body   string `json:"body"`

	head, base string
}

// serve puts a repository behind HTTP. Its jobs get a token that may write.
func serve(r *repository) *gitHub {
	g := &gitHub{repository: r}
	backend := &cgi.Handler{
		Path: testkit.Tool(r.t, "git"), Args: []string{"http-backend"}, Root: "/acme/fleet",
		Env: []string{"GIT_PROJECT_ROOT=" + r.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"},
	}
	routes := http.NewServeMux()
	routes.Handle("/acme/fleet/", g.guardGit(backend))
	routes.Handle("GET /api/repos/acme/fleet/pulls", g.api(g.list))
	routes.Handle("POST /api/repos/acme/fleet/pulls", g.api(g.create))
	routes.Handle("PATCH /api/repos/acme/fleet/pulls/{number}", g.api(g.update))
	g.routeComments(routes)
	g.routeObjects(routes)
	server := httptest.NewServer(g.unreliable(routes))
	r.t.Cleanup(server.Close)

	g.server, r.url = server.URL, server.URL+"/acme/fleet"
	r.environ = []string{"GITHUB_SERVER_URL=" + server.URL, "GITHUB_API_URL=" + server.URL + "/api", "GITHUB_TOKEN=" + writeToken}
	return g
}

// onPush sets what happens before the next pushes. Pushes that it causes do not call it again.
func (g *gitHub) onPush(times int, do func()) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.beforePush = func() {
		if do(); times > 1 {
			g.onPush(times-1, do)
		}
	}
}

func (g *gitHub) guardGit(backend http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		switch _, token, _ := request.BasicAuth(); {
		case len(request.Header.Values("Authorization")) > 1:
			http.Error(w, `Duplicate header: "Authorization"`, http.StatusBadRequest)
		case token != writeToken && token != readToken && token != personalToken:
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
			http.Error(w, "Bad credentials: "+token, http.StatusUnauthorized)
		case token == readToken && strings.Contains(request.URL.String(), "git-receive-pack"):
			http.Error(w, "Write access to repository not granted to "+token, http.StatusForbidden)
		default:
			if strings.HasSuffix(request.URL.Path, "git-receive-pack") {
				g.takeHook()()
			}
			backend.ServeHTTP(w, request)
		}
	}
}

func (g *gitHub) takeHook() func() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	hook := g.beforePush
	if g.beforePush = nil; hook == nil {
		return func() {}
	}
	return hook
}

func (g *gitHub) api(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		switch token := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "); {
		case token == writeToken, token == personalToken, token == readToken && request.Method == http.MethodGet:
			handle(w, request)
		case token == readToken:
			refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		default:
			refuse(w, http.StatusUnauthorized, "Bad credentials")
		}
	}
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"message": message})
}

func (g *gitHub) open(head, base string) []*pull {
	found := []*pull{}
	for _, p := range g.pulls {
		if p.State == "open" && "acme:"+p.head == head && p.base == base {
			found = append(found, p)
		}
	}
	return found
}

func (g *gitHub) list(w http.ResponseWriter, request *http.Request) {
	reply(w, http.StatusOK, g.open(request.FormValue("head"), request.FormValue("base")))
}

func (g *gitHub) create(w http.ResponseWriter, request *http.Request) {
	var asked struct{ Title, Body, Head, Base string }
	err := json.NewDecoder(request.Body).Decode(&asked)
	commits, code := g.try(nil, "git", "rev-list", "refs/heads/"+asked.Base+"..refs/heads/"+asked.Head)
	if err != nil || code != 0 || commits == "" || asked.Title == "" || len(g.open("acme:"+asked.Head, asked.Base)) > 0 {
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
		return
	}
	number := len(g.pulls) + 1
	g.pulls = append(g.pulls, &pull{number, fmt.Sprintf("%s/pull/%d", g.url, number), "open", asked.Title, asked.Body, asked.Head, asked.Base})
	reply(w, http.StatusCreated, g.pulls[number-1])
}

func (g *gitHub) update(w http.ResponseWriter, request *http.Request) {
	number, _ := strconv.Atoi(request.PathValue("number"))
	if number < 1 || number > len(g.pulls) || json.NewDecoder(request.Body).Decode(g.pulls[number-1]) != nil {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	reply(w, http.StatusOK, g.pulls[number-1])
}

// onlyPull returns the pull request, of which there must be one.
func (g *gitHub) onlyPull() pull {
	g.t.Helper()
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if len(g.pulls) != 1 {
		g.t.Fatalf("there are %d pull requests", len(g.pulls))
	}
	return *g.pulls[0]
}
