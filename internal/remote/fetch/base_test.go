package fetch_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

func TestParseBase(t *testing.T) {
	for text, want := range map[string]string{
		"github.com/o/r":                                  "https://github.com/o/r  ",
		"GitHub.com:o/r/a/b/?version=v1":                  "https://github.com/o/r a/b v1",
		"http://github.com/o/r//a?version=v1&ref=x/y":     "https://github.com/o/r a x/y",
		"git::https://example.com/g/sub/r.git/a?ref=main": "https://example.com/g/sub/r.git a main",
		"https://example.com:8443/g/sub/r//a/../b":        "https://example.com:8443/g/sub/r b ",
		"https://dev.example.com/o/p/_git/r//a":           "https://dev.example.com/o/p/_git/r a ",
		"https://u:p@example.com/o/r/a":                   "https://u:p@example.com/o/r a ",
		"ssh://git@github.com/o/r/a":                      "git@github.com:o/r a ",
		"SSH://git@example.com:22/o/r.git":                "ssh://git@example.com:22/o/r.git  ",
		"git@example.com:o/r/a?ref=v1":                    "git@example.com:o/r a v1",
		"file:///srv/o/r//a":                              "file:///srv/o/r a ",
		"file:///srv/o/r":                                 "file:///srv/o/r  ",
	} {
		base, ok := fetch.ParseBase(text)
		if have := base.Repository + " " + base.Path + " " + base.Ref; !ok || have != want || !base.Submodules {
			t.Errorf("%s: got %+v, want %q", text, base, want)
		}
	}
	if base, _ := fetch.ParseBase("github.com/o/r?submodules=false"); base.Submodules {
		t.Error("submodules=false was not read")
	}
	for _, text := range []string{"", "base", "../base", "/srv/o/r", "example.com/o/r", "https://example.com/r", "https://example.com", "github.com/o/r//../a", "oci://example.com/o/r", "app@2"} {
		if base, ok := fetch.ParseBase(text); ok {
			t.Errorf("%q: got %+v", text, base)
		}
	}
}

func TestRemoteBases(t *testing.T) {
	server := servers.NewGit(t, open)
	repo := server.Create("org/app")
	first := repo.Commit(files{"base/at": "first"})
	repo.Git("tag", "-am", "Release", "v1.0.0")
	tip := repo.Commit(files{"base/at": "tip"})
	repo.Git("branch", "v1.0.0")
	repo.Git("branch", "v2.0.0")
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case strings.HasSuffix(r.URL.Path, "/base"):
			_, _ = w.Write([]byte("\n<!DOCTYPE html>"))
		case strings.HasPrefix(r.URL.Path, "/org/app/raw/"):
			_, _ = w.Write([]byte("kind: Namespace"))
		default:
			return false
		}
		return true
	})
	f := fetch.New(options(t))
	resource := func(text string) result { return got(f.Resource(t.Context(), repo.URL+text)) }
	resource("/base").hasFiles(t, files{"base/at": "tip"}).is(t, "sha1:"+tip, false)
	resource("//base?ref=main").is(t, "main@sha1:"+tip, false)
	resource("//base?ref=v1.0.0").hasFiles(t, files{"base/at": "first"}).is(t, "v1.0.0@sha1:"+first, true)
	resource("//base?ref=v2.0.0").is(t, "v2.0.0@sha1:"+tip, false)
	resource("?ref="+first).is(t, "sha1:"+first, true)
	resource("//base?ref=--help").fails(t, network.NotFound)
	for _, file := range []string{"/raw/all.yaml", "/raw/all", "/raw/all?ref=main"} {
		resource(file).hasContent(t, []byte("kind: Namespace"))
	}
	resource("/none.yaml?token="+password).fails(t, network.NotFound)
}
