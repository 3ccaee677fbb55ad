package migrate

import (
	"strings"
	"testing"
)

func TestGuessStarts(t *testing.T) {
	applies := func(file, path string) string { return "-- " + file + " --\n" + kustomization("path: "+path) }
	for name, test := range map[string]struct{ files, want string }{
		"nothing leads to the file": {applies("apps/ks.yaml", "web"), "apps"},
		"a folder that applies itself": {
			applies("prod/flux-system/sync.yaml", "./prod") + applies("prod/apps.yaml", "apps") + applies("apps/ks.yaml", "web"), "prod apps",
		},
		"folders that nothing applies": {applies("prod/a.yml", "apps") + applies("test/a.yaml", "apps") + applies("apps/more/a.yaml", "web"), "prod test apps"},
		"a FluxInstance":               {"-- prod/flux/i.yaml --\n{kind: FluxInstance, spec: {sync: {path: prod}}}\n", "prod apps"},
		"the top of another source":    {applies("prod/a.yaml", "./"), "prod apps"},
		"a file that is no manifest":   {applies("docs/a.md", "apps"), "apps"},
	} {
		if got := strings.Join(guessStarts(open(t, test.files), "apps/ks.yaml"), " "); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
