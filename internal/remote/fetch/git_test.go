package fetch_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

func TestGitChoosesAsSourceController(t *testing.T) {
	server := servers.NewGit(t, open)
	repo := server.Create("org/app")
	commits := map[string]string{}
	for _, step := range [][]string{
		{"first", "tag", "-am", "Release", "v1.0.0"}, {"second", "tag", "1.1.0"}, {"rc", "tag", "v1.2.0-rc.1"}, {"short", "tag", "v1.9"},
		{"old", "branch", "master"}, {"pull", "update-ref", "refs/pull/1/head", "HEAD"}, {"tip", "tag", "stable"},
	} {
		commits[step[0]] = repo.Commit(files{"at": step[0]})
		repo.Git(step[1:]...)
	}
	o := options(t)
	for _, test := range []struct {
		spec       fetch.GitRepository
		at, prefix string
		pinned     bool
	}{
		{fetch.GitRepository{}, "old", "master@", false},
		{fetch.GitRepository{Branch: "main"}, "tip", "main@", false},
		{fetch.GitRepository{Branch: "main", SemVer: "1.x"}, "second", "1.1.0@", false},
		{fetch.GitRepository{SemVer: ">=1.0.0-0"}, "rc", "v1.2.0-rc.1@", false},
		{fetch.GitRepository{SemVer: "1.x", Tag: "v1.0.0"}, "first", "v1.0.0@", true},
		{fetch.GitRepository{Tag: "stable"}, "tip", "stable@", false},
		{fetch.GitRepository{Tag: "v1.0.0", Name: "refs/pull/1/head"}, "pull", "refs/pull/1/head@", false},
		{fetch.GitRepository{Name: "refs/tags/v1.0.0"}, "first", "refs/tags/v1.0.0@", true},
		{fetch.GitRepository{Name: "refs/heads/main", Commit: commits["short"]}, "short", "", true},
		{fetch.GitRepository{Branch: "main", Commit: commits["short"]}, "short", "main@", true},
	} {
		test.spec.URL = repo.URL
		for range 2 {
			server.TakeRequests()
			got(fetch.New(o).Git(t.Context(), test.spec)).hasFiles(t, files{"at": test.at}).is(t, test.prefix+"sha1:"+commits[test.at], test.pinned)
		}
		if asked := len(server.TakeRequests()) > 0; asked == test.pinned {
			t.Errorf("%+v: the second run asked the server: %t", test.spec, asked)
		}
	}
	moved := repo.Commit(files{"at": "moved"})
	got(fetch.New(o).Git(t.Context(), fetch.GitRepository{URL: repo.URL, Branch: "main"})).hasFiles(t, files{"at": "moved"}).is(t, "main@sha1:"+moved, false)

	f := fetch.New(o)
	for _, spec := range []fetch.GitRepository{{Branch: "none"}, {Tag: "main"}, {SemVer: "2.x"}, {Commit: strings.Repeat("1", 40)}, {Name: "--help"}} {
		spec.URL = repo.URL
		got(f.Git(t.Context(), spec)).fails(t, network.NotFound)
	}
	got(f.Git(t.Context(), fetch.GitRepository{URL: server.URL + "/org/none"})).fails(t, network.NotFound)
	got(f.Git(t.Context(), fetch.GitRepository{URL: repo.URL, Commit: "--help"})).fails(t, network.Invalid)
	server.Stop()
	got(fetch.New(o).Git(t.Context(), fetch.GitRepository{URL: repo.URL})).fails(t, network.Unreachable)
}

func TestGitTakesTheLaterOfEqualVersions(t *testing.T) {
	repo := servers.NewGit(t, open).Create("org/app")
	repo.Commit(files{"at": "tree"})
	for tag, date := range map[string]string{"1.0.0+a": "2000000000", "1.0.0+b": "1000000000"} {
		who := "Test <test@example.com> " + date + " +0000\n"
		object := filepath.Join(t.TempDir(), "commit")
		check(t, os.WriteFile(object, []byte("tree "+repo.Git("write-tree")+"\nauthor "+who+"committer "+who+"\nChange\n"), 0o600))
		repo.Git("tag", tag, repo.Git("hash-object", "-w", "-t", "commit", object))
	}
	later := repo.Git("rev-parse", "1.0.0+a")
	got(fetch.New(options(t)).Git(t.Context(), fetch.GitRepository{URL: repo.URL, SemVer: "1.x"})).is(t, "1.0.0+a@sha1:"+later, false)
}

func TestGitCommitFromAServerThatGivesOnlyRefs(t *testing.T) {
	repo := servers.NewGit(t, open).Create("org/app")
	first := repo.Commit(files{"at": "first"})
	repo.Commit(files{"at": "second"})
	o := options(t, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=protocol.version", "GIT_CONFIG_VALUE_0=0")
	got(fetch.New(o).Git(t.Context(), fetch.GitRepository{URL: repo.URL, Commit: first})).hasFiles(t, files{"at": "first"})
}

func TestGitCredentials(t *testing.T) {
	server, other := servers.NewGit(t, locked), servers.NewGit(t, locked)
	repo := server.Create("org/app")
	repo.Commit(files{"a": "1"})
	repo.Git("tag", "v1.0.0")
	spec, inURL := fetch.GitRepository{URL: repo.URL, Tag: "v1.0.0"}, fetch.GitRepository{URL: withUser(repo.URL), Tag: "v1.0.0"}
	got(fetch.New(options(t)).Git(t.Context(), spec)).fails(t, network.NotAllowed)
	got(fetch.New(options(t, server.Login())).Git(t.Context(), spec)).hasFiles(t, files{"a": "1"})
	o := options(t)
	got(fetch.New(o).Git(t.Context(), inURL)).hasFiles(t, files{"a": "1"})
	wantNoPassword(t, o.CacheDir)
	got(fetch.New(o).Git(t.Context(), fetch.GitRepository{URL: withUser(repo.URL) + "-none"})).fails(t, network.NotFound)

	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusFound)
		return true
	})
	got(fetch.New(options(t)).Git(t.Context(), inURL)).fails(t, network.NotAllowed)
	wantNoCredentials(t, other.Server)
}

func TestGitOverSSH(t *testing.T) {
	repo := servers.NewGit(t, open).Create("org/app")
	repo.Commit(files{"a": "1"})
	// In place of ssh, a script runs the command that the server would.
	ssh := filepath.Join(testkit.WriteTree(t, "-- ssh --\nfor last; do :; done\neval \"git ${last#git-}\"\n"), "ssh")
	f := fetch.New(options(t, "GIT_SSH_COMMAND=sh "+ssh, "GIT_SSH_VARIANT=ssh"))
	for _, url := range []string{"ssh://git@localhost:2222" + repo.Dir, "git@localhost:" + repo.Dir} {
		got(f.Git(t.Context(), fetch.GitRepository{URL: url, Branch: "main"})).hasFiles(t, files{"a": "1"})
	}
}

func TestGitRefusesOtherTransports(t *testing.T) {
	repo := servers.NewGit(t, open).Create("org/app")
	commit := repo.Commit(files{"a": "1"})
	f := fetch.New(options(t))
	for _, url := range []string{"", repo.Dir, "file://" + repo.Dir, "ext::true", "--help", "ssh://-V/a", "ssh://-V@localhost/a", "git@-V:a", "robot:" + password + "@localhost:a", repo.URL + "\n"} {
		got(f.Git(t.Context(), fetch.GitRepository{URL: url, Branch: "main"})).fails(t, network.Invalid)
	}
	repo.AddSubmodule("local", "file://"+repo.Dir, commit)
	got(f.Git(t.Context(), fetch.GitRepository{URL: repo.URL, Branch: "main", RecurseSubmodules: true})).fails(t, network.Invalid)
}

func TestGitSubmodules(t *testing.T) {
	server := servers.NewGit(t, locked)
	app, lib, deep := server.Create("org/app"), server.Create("org/lib"), server.Create("org/deep")
	lib.Commit(files{"b": "2"})
	app.Commit(files{"a": "1"})
	app.AddSubmodule("vendor/lib", "../lib", lib.AddSubmodule("deep", "../deep", deep.Commit(files{"c": "3"})))
	deep.Commit(files{"c": "later"})
	modules := func(r *servers.Repository) string { return testkit.ReadTree(t, r.Dir)[".gitmodules"] }

	f, spec := fetch.New(options(t)), fetch.GitRepository{URL: withUser(app.URL), Branch: "main"}
	got(f.Git(t.Context(), spec)).hasFiles(t, files{"a": "1", ".gitmodules": modules(app)})
	spec.RecurseSubmodules = true
	all := files{"a": "1", ".gitmodules": modules(app), "vendor/lib/b": "2", "vendor/lib/.gitmodules": modules(lib), "vendor/lib/deep/c": "3"}
	got(f.Git(t.Context(), spec)).hasFiles(t, all)
	got(f.Resource(t.Context(), withUser(app.URL)+"//vendor")).hasFiles(t, all)
}

func TestGitChecksOutWhatWasCommitted(t *testing.T) {
	repo := servers.NewGit(t, flaky).Create("org/app")
	for name, target := range (files{"inside": "a", "outside": filepath.Join(repo.Dir, "a"), "above": "../seal"}) {
		check(t, os.Symlink(target, filepath.Join(repo.Dir, name)))
		repo.Git("add", name)
	}
	want := files{"a": "$Id$\n", ".gitattributes": "a text eol=crlf ident export-ignore\n"}
	repo.Commit(want)
	hook := t.TempDir()
	o := options(t, "GIT_DIR="+hook, "GIT_INDEX_FILE="+hook+"/index", "GIT_WORK_TREE="+hook)
	dir := got(fetch.New(o).Git(t.Context(), fetch.GitRepository{URL: repo.URL, Branch: "main"})).hasFiles(t, want).Path
	for name, kept := range map[string]bool{"inside": true, "outside": false, "above": false} {
		if _, err := os.Lstat(filepath.Join(dir, name)); (err == nil) != kept {
			t.Errorf("the link %s: %v", name, err)
		}
	}
	if left := testkit.ReadTree(t, hook); len(left) > 0 {
		t.Errorf("Git wrote to the hook's repository: %v", left)
	}
}

func TestGitTimeout(t *testing.T) {
	server := servers.NewGit(t, open)
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	o := options(t)
	o.Timeout = 200 * time.Millisecond
	got(fetch.New(o).Git(t.Context(), fetch.GitRepository{URL: server.URL + "/org/app"})).fails(t, network.Unreachable)
}

func TestAHugeGitDownloadIsStopped(t *testing.T) {
	server := servers.NewGit(t, open)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		packet := func(text string) error {
			_, err := fmt.Fprintf(w, "%04x%s", len(text)+4, text)
			return err
		}
		if r.Method == http.MethodGet {
			w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
			_, _ = io.WriteString(w, "000eversion 2\n000cls-refs\n0012fetch=shallow\n0000")
			return true
		}
		if request, _ := io.ReadAll(r.Body); bytes.Contains(request, []byte("ls-refs")) {
			_, _ = io.WriteString(w, "0000")
			return true
		}
		// The pack promises a million blobs, and the server sends one again and again until Git is gone.
		var blob bytes.Buffer
		blob.WriteString("\xb0\x80\x02")
		zipped, _ := zlib.NewWriterLevel(&blob, zlib.NoCompression)
		_, _ = zipped.Write(make([]byte, 4096))
		_ = zipped.Close()
		_, _ = io.WriteString(w, "0011shallow-info\n0001000dpackfile\n")
		for err := packet("\x01PACK\x00\x00\x00\x02\x00\x10\x00\x00"); err == nil; {
			err = packet("\x01" + blob.String())
		}
		return true
	})
	o := options(t)
	o.Limits.TreeBytes = 1 << 20
	got(fetch.New(o).Git(t.Context(), fetch.GitRepository{URL: server.URL + "/org/app", Commit: strings.Repeat("1", 40)})).fails(t, network.PastLimit)
}
