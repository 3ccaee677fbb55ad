package live

import (
	"errors"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// fakeCluster answers every request with one host, or with an error.
type fakeCluster struct {
	host string
	err  error
}

func (c fakeCluster) Get(ref kube.Ref) (*Object, error) {
	if c.err != nil {
		return nil, c.err
	}
	return NewObject(ref, []byte(`{"data": {"host": "`+c.host+`"}}`))
}

func (fakeCluster) Schemas(kube.Type) *schema.Catalog { return nil }

var errForbidden = errors.New("forbidden")

func TestAClusterIsTheOnlyPlaceToLook(t *testing.T) {
	v := Variable{Name: "host", Source: hostOf("a"), Default: new("fallback")}
	for cluster, want := range map[fakeCluster]string{{host: "live"}: "live", {err: ErrNoObject}: "fallback", {err: errForbidden}: ""} {
		s := &Session{Cluster: cluster, Saved: manifests(configMap("", "host: saved"))}
		if value, err := s.Define(v); err == nil {
			t.Errorf("%+v: the first pass looked up %q", cluster, value.Text)
		}
		endPass(s, configMap("", "host: output"))
		if value, err := s.Define(v); value.Text != want || (err == nil) != (want != "") {
			t.Errorf("%+v: got %q, %v; want %q", cluster, value.Text, err, want)
		}
	}
}

func TestAClusterDiffersOnlyInThePartThatWasTaken(t *testing.T) {
	source := hostOf("a")
	source.Pattern = `^\w+`
	for _, c := range []struct {
		before, after fakeCluster
		want          bool
	}{
		{fakeCluster{host: "db:1"}, fakeCluster{host: "db:2"}, false},
		{fakeCluster{host: "db:1"}, fakeCluster{host: "other:1"}, true},
		{fakeCluster{host: "db:1"}, fakeCluster{err: ErrNoObject}, true},
		{fakeCluster{err: ErrNoObject}, fakeCluster{err: ErrNoObject}, false},
		{fakeCluster{err: ErrNoObject}, fakeCluster{err: errForbidden}, true},
	} {
		s := &Session{Cluster: c.before}
		_, _ = s.Resolve(source)
		endPass(s, "")
		if got := s.Differs(c.after); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestAnAnnotationIsLeftOnlyWithoutAClusterOrSavedObjects(t *testing.T) {
	for s, want := range map[*Session]bool{{}: true, {Cluster: fakeCluster{}}: false, {Saved: &Manifests{}}: false} {
		if got := s.LeavesAnnotations(); got != want {
			t.Errorf("%+v: got %t", s, got)
		}
	}
}
