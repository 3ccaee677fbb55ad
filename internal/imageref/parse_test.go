package imageref

import (
	"errors"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	for text, want := range map[string]Ref{
		"redis:6379":               {"", "redis", ":6379"},
		"acme/app":                 {"", "acme/app", ""},
		"localhost/app":            {"localhost", "app", ""},
		"Registry/app":             {"Registry", "app", ""},
		"host:5000/a/b:1" + digest: {"host:5000", "a/b", ":1" + digest},
		"[::1]:5000/app":           {"[::1]:5000", "app", ""},
		"app:${TAG:=a/b}":          {"", "app", ":${TAG:=a/b}"},
		"a.test/{{ .name }}:$(t)":  {"a.test", "{{ .name }}", ":$(t)"},
		"a.test/b@<< digest >>":    {"a.test", "b", "@<< digest >>"},
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]error{
		"": ErrInvalid, "a.test/App": ErrInvalid, "a::1": ErrInvalid, "a@sha256:00": ErrInvalid, "https://a.test/b": ErrInvalid,
		"a:" + strings.Repeat("1", 129): ErrInvalid,
		"${IMAGE}":                      ErrTemplate, "$HOST/a": ErrTemplate, "a.test:${PORT}/b": ErrTemplate, "{{ name }}:1": ErrTemplate,
	} {
		if _, err := Parse(text); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
}

func TestOneRepositoryHasOneCanonicalName(t *testing.T) {
	for text, want := range map[string]string{
		"redis:7": "docker.io/library/redis", "index.docker.io/redis": "docker.io/library/redis", "registry-1.docker.io/a/b": "docker.io/a/b",
		"GHCR.io/a":         "ghcr.io/a",
		"docker.io/${NAME}": "docker.io/${NAME}", // It may stand for a/b.
	} {
		if got := Of(text).CanonicalName(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
