package sidecar

import (
	"strings"
	"testing"
)

func TestSecretsNeedLoopbackOrAFlag(t *testing.T) {
	for flags, want := range map[string]bool{
		"":                            true,
		"--storage-addr=localhost:1":  true,
		"--storage-addr=[::1]:1":      true,
		"--storage-addr=192.0.2.1:80": false,
		"--storage-addr=:1 --storage-adv-addr=localhost:1":                false,
		"--storage-addr=:1 --storage-adv-addr=a --allow-secret-variables": true,
	} {
		if o, err := parse(strings.Fields(flags)); err != nil || o.controller.AllowSecrets != want {
			t.Errorf("%s: want %v, got %+v, %v", flags, want, o, err)
		}
	}
}

func TestWrongFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"--storage-addr=:9090":            "--storage-adv-addr must say",
		"--limit=size=1":                  "not a limit",
		"--no-cross-namespace-refs false": "not a flag",
	} {
		if _, err := parse(strings.Fields(flags)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", flags, err)
		}
	}
}

func TestAllBuildsFitTheContainer(t *testing.T) {
	const gib = 1 << 30
	for _, test := range []struct{ container, chosen, build, own int }{
		{container: 5 * gib, build: gib, own: gib},
		{container: 20 * gib, build: 2 * gib, own: 12 * gib},
		{container: 5 * gib, chosen: 3 * gib, build: 3 * gib, own: gib},
	} {
		if build, own := shareMemory(test.container, 4, test.chosen); build != test.build || own != test.own {
			t.Errorf("%+v gives %d and %d", test, build, own)
		}
	}
}
