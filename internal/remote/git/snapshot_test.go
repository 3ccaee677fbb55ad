package git_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/git"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

type files = map[string]string

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, repo *servers.Repository, name string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(repo.Dir, name), []byte("changed"), 0o600))
}

func snapshotOf(t *testing.T, repo *servers.Repository, revision string, fetch git.Fetcher) (*git.Snapshot, error) {
	t.Helper()
	snapshot, err := git.WorkTree(repo.Dir, servers.GitEnviron()).Snapshot(t.Context(), revision, fetch)
	if err == nil {
		t.Cleanup(snapshot.Close)
	}
	return snapshot, err
}

func TestASnapshotHasTheCommitAndChangesNothing(t *testing.T) {
	repo := servers.NewGit(t, servers.Options{}).Create("app")
	want := files{"a": "$Format:%H$", "b/c": "old", ".gitattributes": "a export-subst\nb export-ignore\n"}
	repo.Commit(want)
	repo.Commit(files{"b/c": "new", "later": ""})
	write(t, repo, "a")
	before := testkit.ReadTree(t, repo.Dir)
	snapshot, err := snapshotOf(t, repo, "HEAD^", nil)
	check(t, err)
	if got := testkit.ReadTree(t, snapshot.Path(repo.Dir)); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if !maps.Equal(before, testkit.ReadTree(t, repo.Dir)) {
		t.Error("the repository has changed")
	}
	if original, ok := snapshot.Original(snapshot.Path(repo.Dir)); !ok || original != repo.Dir {
		t.Errorf("the original is %s", original)
	}
	if git.IsTop(snapshot.Path(repo.Dir)) || !git.IsTop(repo.Dir) {
		t.Error("the snapshot is not told from a work tree")
	}
}

func TestASnapshotOfAMissingCommit(t *testing.T) {
	server := servers.NewGit(t, servers.Options{})
	repo, other := server.Create("app"), server.Create("other")
	repo.Commit(files{"a": "ours"})
	commit := other.Commit(files{"a": "theirs"})
	refuse := func(context.Context, git.Runner, string) (string, error) { return "", errors.New("offline") }
	for _, revision := range []string{commit, "none", "--all"} {
		for _, fetch := range []git.Fetcher{nil, refuse} {
			if _, err := snapshotOf(t, repo, revision, fetch); !errors.Is(err, git.ErrNoCommit) {
				t.Errorf("%s: got %v", revision, err)
			}
		}
	}
	snapshot, err := snapshotOf(t, repo, commit, func(context.Context, git.Runner, string) (string, error) {
		return filepath.Join(other.Dir, ".git", "objects"), nil
	})
	check(t, err)
	if got := testkit.ReadTree(t, snapshot.Path(repo.Dir)); got["a"] != "theirs" {
		t.Errorf("got %q", got)
	}
}

func TestASnapshotHasEachSubmoduleAtItsCommit(t *testing.T) {
	server := servers.NewGit(t, servers.Options{})
	repo, inside, absent := server.Create("app"), server.Create("app/lib"), server.Create("absent")
	repo.AddSubmodule("lib", "../lib", inside.Commit(files{"a": "old"}))
	repo.AddSubmodule("absent", "../absent", absent.Commit(files{"b": ""}))
	inside.Commit(files{"a": "new"})
	snapshot, err := snapshotOf(t, repo, "HEAD", nil)
	check(t, err)
	if got := testkit.ReadTree(t, snapshot.Path(repo.Dir)); got["lib/a"] != "old" || len(got) != 2 {
		t.Errorf("got %q", got)
	}
	if len(snapshot.Lacking) != 1 || snapshot.Lacking[0].Path != filepath.Join(repo.Dir, "absent") {
		t.Errorf("it lacks %v", snapshot.Lacking)
	}
}

func TestTheIndexBesideTheWorkTree(t *testing.T) {
	for name, c := range map[string]struct {
		// written is changed or made, and then command runs.
		written          string
		command          []string
		same, isUnstaged bool
	}{
		"a staged change":         {"in/a", []string{"add", "."}, true, false},
		"a change":                {"in/a", nil, false, true},
		"an untracked file":       {"in/new", nil, false, true},
		"an ignored file":         {"in/a.tmp", nil, true, true},
		"a change elsewhere":      {"b", nil, false, false},
		"a change that Git hides": {"b", []string{"update-index", "--assume-unchanged", "b"}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			repo := servers.NewGit(t, servers.Options{}).Create("app")
			repo.Commit(files{"in/a": "", "b": "", ".gitignore": "*.tmp\n"})
			write(t, repo, c.written)
			if c.command != nil {
				repo.Git(c.command...)
			}
			t.Chdir(filepath.Join(repo.Dir, "in"))
			index, err := git.IndexOfCommit(t.Context(), append(servers.GitEnviron(), "GIT_INDEX_FILE=.git/index"))
			check(t, err)
			if same, err := index.IsWorkTree(t.Context()); same != c.same || err != nil {
				t.Errorf("they are the same: %t, %v", same, err)
			}
			unstaged, err := index.Unstaged(t.Context(), filepath.Join(index.Dir, "in"))
			if slices.Equal(unstaged, []string{filepath.Join(index.Dir, c.written)}) != c.isUnstaged || err != nil {
				t.Errorf("got %q, %v", unstaged, err)
			}
		})
	}
}
