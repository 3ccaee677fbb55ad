package registry

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

func TestTheLongestKeyGivesTheLogin(t *testing.T) {
	logins := func(keys ...string) string {
		var entries []string
		for _, key := range keys {
			entries = append(entries, fmt.Sprintf(`%q: {"username": %q, "password": "p"}`, key, key))
		}
		return `{"auths": {` + strings.Join(entries, ",") + "}}"
	}
	dir := testkit.WriteTree(t, "-- podman --\n"+logins("quay.io/a", "quay.io/a/deep", "ghcr.io", "ghcr.io/a", "docker.io/team")+
		"\n-- hub --\n"+logins("docker.io")+
		"\n-- docker --\n"+logins("https://index.docker.io/v1/", "https://quay.io/v2/", "old.example.com/v1/")+
		"\n-- helped --\n"+`{"credHelpers": {"docker.io": "test"}}`+
		"\n-- docker-credential-test --\n#!/bin/sh\nread -r host\necho '{\"Username\": \"helper for '$host'\", \"Secret\": \"p\"}'\n")
	if err := os.Chmod(filepath.Join(dir, "docker-credential-test"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	for files, users := range map[string]map[string]string{
		"podman": {
			"quay.io/a/app": "quay.io/a", "quay.io/a/deep": "quay.io/a/deep", "quay.io/a/deep/app": "quay.io/a/deep", "quay.io/ab/app": "",
			"ghcr.io/a/app": "ghcr.io/a", "ghcr.io/b/app": "ghcr.io", "ghcr.io:5000/a/app": "", "team/app": "docker.io/team", "redis": "",
		},
		"hub":           {"redis": "docker.io"},
		"helped":        {"redis": "helper for docker.io"},
		"podman docker": {"redis": "https://index.docker.io/v1/", "quay.io/b/app": "https://quay.io/v2/", "quay.io/a/app": "quay.io/a", "old.example.com/app": "old.example.com/v1/"},
	} {
		var k keychain
		for file := range strings.FieldsSeq(files) {
			k.files = append(k.files, filepath.Join(dir, file))
		}
		for text, want := range users {
			repository, _ := name.NewRepository(text)
			if got, err := k.login(repository).Authorization(); err != nil || got.Username != want {
				t.Errorf("%s in %s: got %+v, %v, want the user %q", text, files, got, err, want)
			}
		}
	}
}
