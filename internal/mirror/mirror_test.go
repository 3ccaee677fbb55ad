package mirror

import (
	"errors"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/transform"
)

func TestEachFailureHasItsFix(t *testing.T) {
	about := func(subject string, kind network.Kind) error {
		return network.About(subject, network.Errorf(kind, "no"))
	}
	for want, err := range map[string]error{
		"--skip-image":                   about("a.test/b:1", network.NotFound),
		"--repository-name team/b`":      about("m.test:5000/team/b", network.NoRepository),
		"docker login":                   about("a.test/b:1", network.NotAllowed),
		"helm repo add":                  about("https://a.test/b", network.NotAllowed),
		"its certificate":                about("m.test", network.Unreachable),
		"--move-tags":                    about("m.test/b:1", network.TagTaken),
		"its images may be your own":     about("m.test/b:1", network.OwnTag),
		"origins apart with --keep-host": about("m.test/b:1", network.TwoSources),
		"":                               errors.New("no"),
	} {
		faults := failure(transform.Place{}, err)
		if len(faults) != 1 || !faults.Failed() || !strings.Contains(faults[0].Fix, want) || want == "" && faults[0].Fix != "" {
			t.Errorf("%v: got %+v, want a fix with %q", err, faults, want)
		}
	}
}
