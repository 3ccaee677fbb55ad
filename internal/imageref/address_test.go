package imageref

import (
	"regexp"
	"testing"
)

func TestHostOf(t *testing.T) {
	for address, want := range map[string]string{
		"a.test":                       "a.test",
		"A.Test:5000/charts":           "a.test:5000",
		"index.docker.io/a":            "docker.io",
		"[::1]:5000/a":                 "[::1]:5000",
		"https://a.test":               "a.test",
		"https://user:p@ss@a.test/b":   "a.test",
		"https://a.test/b@c.test":      "a.test",
		"ssh://git@a.test:22/b":        "a.test:22",
		"git@a.test:team/repository":   "a.test",
		"git@a.test:/srv/repository":   "a.test",
		"https://${HOST}/a":            "",
		"https://git.${DOMAIN}/a":      "",
		"https://<< inputs.host >>/a/": "",
		"":                             "",
	} {
		if got := HostOf(address); got != want {
			t.Errorf("%q: got %q, want %q", address, got, want)
		}
	}
}

func TestWebRepositoryHoldsNoCredential(t *testing.T) {
	for url, want := range map[string]string{
		"https://a.test/":              "https://a.test",
		"HTTP://a.test:80/b//":         "HTTP://a.test:80/b",
		"https://user:p@ss@a.test/b":   "https://a.test/b",
		"https://a.test/b?token=x/y@z": "https://a.test/b",
		"https://a.test/@team/b":       "https://a.test/@team/b",
	} {
		if got := WebRepository(url); got != want || !IsWeb(got) {
			t.Errorf("%q: got %q, want %q", url, got, want)
		}
	}
	for _, text := range []string{"oci://a.test/b", "https://", "http:80/a", "a.test/https://b"} {
		if IsWeb(text) {
			t.Errorf("%q is taken for a repository of HTTP", text)
		}
	}
}

func TestSplitWebChart(t *testing.T) {
	for reference, want := range map[string][3]string{
		"https://a.test/b/web:1.0.0_a": {"https://a.test/b", "web", "1.0.0_a"},
		"http://a.test:8080/web:v1":    {"http://a.test:8080", "web", "v1"},
		"http://a.test:8080/web":       {"http://a.test:8080", "web", ""},
	} {
		if repository, name, tag := SplitWebChart(reference); [3]string{repository, name, tag} != want {
			t.Errorf("%q: got %q, %q and %q", reference, repository, name, tag)
		}
	}
}

func TestGlobs(t *testing.T) {
	for _, c := range []struct {
		globs   []string
		text    string
		matches bool
	}{
		{[]string{"a.test/*"}, "a.test/b/c:1", true},
		{[]string{"a.test/*"}, "aXtest/b", false},
		{[]string{"b:?"}, "b:1", true},
		{[]string{"b:?"}, "b:10", false},
		{[]string{"a", "b"}, "b", true},
		{[]string{"a", "b"}, "ab", false},
		{[]string{"a|b"}, "a", false},
		{[]string{"a"}, "a\n", false},
		{nil, "a", false},
	} {
		if got := regexp.MustCompile(Globs(c.globs...)).MatchString(c.text); got != c.matches {
			t.Errorf("%q on %q: got %t", c.globs, c.text, got)
		}
	}
}
