package action_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// mishap is a failure of the next request whose method and path match.
type mishap struct {
	method, suffix string
	status         int
	retryAfter     string
	// isServed is set if only the answer is lost.
	isServed bool
}

func (g *gitHub) suffer(mishaps ...mishap) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.mishaps = mishaps
}

func (g *gitHub) unreliable(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		var m mishap
		g.mutex.Lock()
		g.requests = append(g.requests, request.Method+" "+request.URL.Path)
		i := slices.IndexFunc(g.mishaps, func(m mishap) bool {
			return m.method == request.Method && strings.HasSuffix(request.URL.Path, m.suffix)
		})
		if i >= 0 {
			m = g.mishaps[i]
			g.mishaps = slices.Delete(g.mishaps, i, i+1)
		}
		g.mutex.Unlock()
		if i < 0 {
			next.ServeHTTP(w, request)
			return
		}
		if m.isServed {
			next.ServeHTTP(httptest.NewRecorder(), request)
		}
		if m.retryAfter != "" {
			w.Header().Set("Retry-After", m.retryAfter)
		}
		refuse(w, m.status, http.StatusText(m.status))
	}
}

// count returns the number of requests so far whose path ends in a suffix.
func (g *gitHub) count(method, suffix string) (n int) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, request := range g.requests {
		if strings.HasPrefix(request, method+" ") && strings.HasSuffix(request, suffix) {
			n++
		}
	}
	return n
}

type user struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

func userOf(request *http.Request) user {
	if strings.HasSuffix(request.Header.Get("Authorization"), personalToken) {
		return user{"octocat", "User"}
	}
	return user{"github-actions[bot]", "Bot"}
}

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User user   `json:"user"`
}

func (g *gitHub) routeComments(routes *http.ServeMux) {
	routes.Handle("GET /api/user", g.api(func(w http.ResponseWriter, request *http.Request) {
		if userOf(request).Type == "Bot" {
			refuse(w, http.StatusForbidden, "Resource not accessible by integration")
			return
		}
		reply(w, http.StatusOK, userOf(request))
	}))
	routes.Handle("GET /api/repos/acme/fleet/pulls/1", g.api(func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, map[string]map[string]string{"head": {"sha": g.head}})
	}))
	// Each page has one comment.
	routes.Handle("GET /api/repos/acme/fleet/issues/1/comments", g.api(func(w http.ResponseWriter, request *http.Request) {
		page, _ := strconv.Atoi(request.FormValue("page"))
		page = max(page, 1)
		if page < len(g.comments) {
			w.Header().Set("Link", fmt.Sprintf(`<%s%s?page=%d>; rel="next"`, g.server, request.URL.Path, page+1))
		}
		reply(w, http.StatusOK, g.comments[page-1:min(page, len(g.comments))])
	}))
	write := g.api(func(w http.ResponseWriter, request *http.Request) {
		var asked comment
		if json.NewDecoder(request.Body).Decode(&asked) != nil || utf8.RuneCountInString(asked.Body) > 65536 {
			refuse(w, http.StatusUnprocessableEntity, "Body is too long (maximum is 65536 characters)")
			return
		}
		id, _ := strconv.Atoi(request.PathValue("id"))
		if id == 0 {
			id = len(g.comments) + 1
			g.comments = append(g.comments, &comment{ID: id, User: userOf(request)})
		}
		g.comments[id-1].Body = asked.Body
		reply(w, http.StatusOK, g.comments[id-1])
	})
	routes.Handle("POST /api/repos/acme/fleet/issues/1/comments", write)
	routes.Handle("PATCH /api/repos/acme/fleet/issues/comments/{id}", write)
}

func (g *gitHub) bodies() (bodies []string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, c := range g.comments {
		bodies = append(bodies, c.Body)
	}
	return bodies
}

// pipe runs Git in the origin, with an index of the API's own.
func (g *gitHub) pipe(input string, args ...string) string {
	command := exec.CommandContext(g.t.Context(), "git", args...)
	command.Dir, command.Stdin, command.Env = g.dir, strings.NewReader(input), append(baseEnviron(), "GIT_INDEX_FILE="+filepath.Join(g.dir, "api-index"))
	output, err := command.CombinedOutput()
	if err != nil {
		g.t.Errorf("git %q: %s", args, output)
	}
	return strings.TrimSpace(string(output))
}

func (g *gitHub) routeObjects(routes *http.ServeMux) {
	routes.Handle("POST /api/repos/acme/fleet/git/blobs", g.api(func(w http.ResponseWriter, request *http.Request) {
		var asked struct{ Content string }
		_ = json.NewDecoder(request.Body).Decode(&asked)
		data, _ := base64.StdEncoding.DecodeString(asked.Content)
		reply(w, http.StatusCreated, map[string]string{"sha": g.pipe(string(data), "hash-object", "-w", "--stdin")})
	}))
	routes.Handle("POST /api/repos/acme/fleet/git/trees", g.api(g.createTree))
	routes.Handle("POST /api/repos/acme/fleet/git/commits", g.api(g.createCommit))
}

func (g *gitHub) createTree(w http.ResponseWriter, request *http.Request) {
	var asked struct {
		Base string `json:"base_tree"`
		Tree []struct{ Path, Mode, SHA, Content string }
	}
	_ = json.NewDecoder(request.Body).Decode(&asked)
	g.pipe("", "read-tree", "--empty")
	if asked.Base != "" {
		g.pipe("", "read-tree", asked.Base)
	}
	for _, entry := range asked.Tree {
		if entry.Content != "" {
			entry.SHA = g.pipe(entry.Content, "hash-object", "-w", "--stdin")
		} else if entry.SHA == "" {
			entry.Mode, entry.SHA = "0", strings.Repeat("0", len(asked.Base))
		}
		g.pipe(entry.Mode+" "+entry.SHA+"\t"+entry.Path+"\x00", "update-index", "-z", "--index-info")
	}
	reply(w, http.StatusCreated, map[string]string{"sha": g.pipe("", "write-tree")})
}

// createCommit signs as GitHub does: for an app, if the request names no author and no committer.
func (g *gitHub) createCommit(w http.ResponseWriter, request *http.Request) {
	var asked struct {
		Message, Tree     string
		Parents           []string
		Author, Committer *struct{}
	}
	_ = json.NewDecoder(request.Body).Decode(&asked)
	var made struct {
		SHA          string `json:"sha"`
		Verification struct {
			Verified bool `json:"verified"`
		} `json:"verification"`
	}
	lines := []string{"tree " + asked.Tree}
	for _, parent := range asked.Parents {
		lines = append(lines, "parent "+parent)
	}
	lines = append(lines, "author GitHub <noreply@example.com> 1700000000 +0000", "committer GitHub <noreply@example.com> 1700000000 +0000")
	made.Verification.Verified = userOf(request).Type == "Bot" && asked.Author == nil && asked.Committer == nil
	if made.Verification.Verified {
		lines = append(lines, "gpgsig stand-in")
	}
	made.SHA = g.pipe(strings.Join(append(lines, "", asked.Message), "\n"), "hash-object", "-w", "-t", "commit", "--stdin")
	reply(w, http.StatusCreated, made)
}

// proposed is a pull request from the branch topic into main, with GitHub's merge of the two.
type proposed struct{ base, head, merge string }

// propose commits changes to topic, which starts at main. main then gets changes of its own.
func (g *gitHub) propose(onTopic, onMain files) (p proposed) {
	g.t.Helper()
	p.base = g.git("rev-parse", "main") // An event's base may be out of date.
	g.author.git("checkout", "-B", "topic", "main")
	p.head = g.commit(onTopic)
	g.author.git("checkout", "main")
	g.commit(onMain)
	g.author.git("checkout", "--detach")
	g.author.git("merge", "--no-ff", "--no-edit", "topic")
	g.author.git("push", "--force", "origin", "HEAD:refs/pull/1/merge")
	p.merge = g.author.git("rev-parse", "HEAD")
	g.author.git("checkout", "main")
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.head = p.head
	return p
}

// job returns the workspace of a job for the pull request, with one of its commits checked out.
func (g *gitHub) job(p proposed, commit, repository string) *workspace {
	g.t.Helper()
	w, temp := g.checkout(commit).inPullRequest("pull_request", repository, "topic"), folder{g.t, g.t.TempDir()}
	temp.write(files{"event.json": fmt.Sprintf(`{"pull_request": {"number": 1, "base": {"sha": %q}, "head": {"sha": %q, "repo": {"full_name": %q}}}}`, p.base, p.head, repository)})
	w.environ = append(w.environ, "GITHUB_SHA="+p.merge, "GITHUB_EVENT_PATH="+filepath.Join(temp.dir, "event.json"))
	return w
}
