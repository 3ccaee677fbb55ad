package git_test

import (
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/git"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

func TestExplain(t *testing.T) {
	const access = "fatal: unable to access 'https://robot:hunter2@example.com/declined/app/': "
	for _, c := range []struct {
		message   string
		kind      network.Kind
		temporary bool
	}{
		{access + "The requested URL returned error: 403", network.NotAllowed, false},
		{access + "The requested URL returned error: 503", network.Unreachable, true},
		{access + "Could not resolve host: example.com", network.Unreachable, false},
		{access + "Empty reply from server", network.Unreachable, true},
		{"error: RPC failed; HTTP 413 curl 22 fatal: the remote end hung up unexpectedly", network.Invalid, false},
		{"ERROR: Permission to org/app.git denied to robot. fatal: Could not read from remote repository.", network.NotAllowed, false},
		{"ERROR: The key you are authenticating with has been marked as read only.", network.NotAllowed, false},
		{"ERROR: Repository not found. fatal: Could not read from remote repository.", network.NotFound, false},
		{"upload-pack: not our ref 1111 fatal: the remote end hung up unexpectedly", network.Invalid, false},
		{"! [remote rejected] main (pre-receive hook declined) fatal: the remote end hung up unexpectedly", network.Invalid, false},
		{"! [remote rejected] main (Internal Server Error)", network.Unreachable, true},
		{"fatal: write error: No space left on device fatal: early EOF", network.Local, false},
	} {
		got := git.Explain(fmt.Errorf("%w: %s", &exec.ExitError{}, c.message))
		if got.Kind != c.kind || got.Temporary != c.temporary || strings.Contains(got.Reason, "hunter2") {
			t.Errorf("%s: got %#v", c.message, got)
		}
	}
}

func TestParseRefs(t *testing.T) {
	commit, tag := strings.Repeat("a", 40), strings.Repeat("b", 40)
	got := git.ParseRefs("--help\trefs/heads/odd\n" + commit + "\tHEAD\n" + tag + "\trefs/tags/v1\n" + commit + "\trefs/tags/v1^{}")
	if want := (map[string]string{"HEAD": commit, "refs/tags/v1": commit}); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
