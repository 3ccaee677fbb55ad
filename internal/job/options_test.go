package job_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/job"
)

func TestSettingsThatContradictEachOther(t *testing.T) {
	type jobs = []config.Settings
	in := config.Strings{"in"}
	for want, all := range map[string]jobs{
		"<nil>":                      {{Path: in, Output: "in/out"}, {Path: in, Output: "out"}, {Path: in, Output: "out2"}},
		"holds the input in":         {{Path: in, Output: "."}},
		"holds the input out/charts": {{Path: in, Output: "out", Source: map[string]string{"a": "out/charts"}}},
		"a and b write to the same":  {{Name: "a", Path: in, Output: "out/a"}, {Name: "b", Path: in, Output: "out"}},
		"--split writes files":       {{Path: in, Split: true}},
		"a build takes one folder":   {{Mode: config.Build, Path: config.Strings{"-"}}},
		"--kustomization-file needs": {{KustomizationFile: "k.yaml"}},
		"--relink needs --recursive": {{Mode: config.Build, Path: in, Relink: "GitRepository/a"}},
		`"latest" is not a version`:  {{Mode: config.Build, Path: in, KubeVersion: "latest"}},
		`"[skipped]" is not a rule`:  {{Path: in, Content: config.Content{Ignore: config.Strings{"[skipped]"}}}},
	} {
		if got := fmt.Sprint(job.Check(all)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
