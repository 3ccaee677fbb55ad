package images_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/transform/images"
)

func ExampleMirror_Rewrite() {
	mirror, err := images.New(images.Options{Mirror: map[string]string{"docker.io": "harbor.example.com/hub"}, Library: true})
	if err != nil {
		log.Fatal(err)
	}
	destination, _ := mirror.Rewrite("redis:7")
	_, err = mirror.Rewrite("quay.io/acme/app:1")
	fmt.Println(destination)
	fmt.Println(err)
	// Output:
	// harbor.example.com/hub/library/redis:7
	// no mirror is set for its host
}

func TestRewrite(t *testing.T) {
	routes := images.Options{Registry: "m.test/", Mirror: map[string]string{
		"index.docker.io": "m.test/hub", "docker.io/library": "m.test/official", "ghcr.io": "m.test/gh", "ghcr.io/acme": "m.test/acme",
	}}
	keepHost := images.Options{Registry: "m.test", KeepHost: true, Library: true}
	skip := images.Options{Registry: "m.test", SkipImage: []string{"ghcr.io/acme/*", "docker.io/library/redis", "app:dev-?"}}
	for _, test := range []struct {
		options         images.Options
		reference, want string
	}{
		{routes, "acme/app:1", "m.test/hub/acme/app:1"},
		{routes, "registry-1.docker.io/acme/app", "m.test/hub/acme/app"},
		{routes, "redis", "m.test/official/redis"},
		{routes, "ghcr.io/acme/team/app", "m.test/acme/team/app"},
		{routes, "ghcr.io/acme-two/app", "m.test/gh/acme-two/app"},
		{routes, "GHCR.io/a/b@${DIGEST}", "m.test/gh/a/b@${DIGEST}"},
		{routes, "quay.io/a/b:${TAG:=1/2}", "m.test/a/b:${TAG:=1/2}"},
		{routes, "m.test/anything", images.ErrMirrored.Error()},
		{routes, "acme/App", "it is not a valid image reference"},
		{routes, "a/b@sha256:short", "it is not a valid image reference"},
		{routes, "${NAME}:1", "its host is still a placeholder"},
		{keepHost, "redis:7", "m.test/docker.io/library/redis:7"},
		{keepHost, "depot:5000/a", "m.test/depot-5000/a"},
		{keepHost, "[2001:db8::7]:5000/a", "m.test/2001-db8--7-5000/a"},
		{skip, "ghcr.io/acme/team/app:1", images.ErrSkipped.Error()},
		{skip, "redis:7", images.ErrSkipped.Error()},
		{skip, "app:dev-1", images.ErrSkipped.Error()},
		{skip, "app:1", "m.test/app:1"},
	} {
		mirror, err := images.New(test.options)
		if err != nil {
			t.Fatal(err)
		}
		destination, err := mirror.Rewrite(test.reference)
		got := destination.String()
		if err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s", test.reference, got, test.want)
		}
	}
}

func TestBadPrefixGetsItsRightSpelling(t *testing.T) {
	for prefix, want := range map[string]string{
		"https://m.test/a/": `write "m.test/a"`,
		"m.test/ a":         `write "m.test/a"`,
		"m.test/Team":       `write "m.test/team"`,
		"depot/a":           `"depot:443/a" for a host`,
		"me:pass@m.test":    `credentials; write "m.test"`,
		"m.test/a:1":        "such as",
	} {
		if _, err := images.New(images.Options{Registry: prefix}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", prefix, err, want)
		}
	}
	_, err := images.New(images.Options{Mirror: map[string]string{"docker.io": "m.test/a", "index.docker.io": "m.test/b"}})
	if err == nil || !strings.Contains(err.Error(), "two mirrors") {
		t.Errorf("got %v for two spellings of one origin", err)
	}
}
