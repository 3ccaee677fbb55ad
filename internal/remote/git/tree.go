package git

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Entry is a file, a link or a submodule in a commit.
type Entry struct {
	Mode, Hash, Path string
	// Size is 0 for a submodule.
	Size int64
}

// IsSubmodule reports whether Hash is the commit of a submodule.
func (e Entry) IsSubmodule() bool { return e.Mode == "160000" }

// Tree lists the entries of a commit, at all depths.
func (r Runner) Tree(ctx context.Context, commit string) (entries []Entry, err error) {
	records, err := r.List(ctx, "ls-tree", "-r", "--long", "--full-tree", "-z", commit)
	for _, record := range records {
		about, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about) // The mode, the type, the hash and the size.
		size, _ := strconv.ParseInt(fields[3], 10, 64)
		entries = append(entries, Entry{fields[0], fields[2], path, size})
	}
	return entries, err
}

// CheckOut writes the files of a commit into dir, and leaves its submodules empty. It replaces r's index.
// It does not use git archive, which obeys export-ignore and export-subst.
func (r Runner) CheckOut(ctx context.Context, commit, dir string) error {
	_, err := r.WithEnv("GIT_WORK_TREE="+dir).WithConfig(
		// Each of these would write into the repository, start a program or leave files out.
		Setting{"core.splitIndex", "false"}, Setting{"core.fsmonitor", "false"}, Setting{"core.hooksPath", os.DevNull},
		Setting{"core.sparseCheckout", "false"}, Setting{"core.longPaths", "true"},
	).Run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
	return err
}

// Submodule is a submodule at one commit.
type Submodule struct {
	Path, Commit string
	// Name and URL are from .gitmodules, and empty if that does not list the path.
	Name, URL string
}

// Submodules returns the submodules among a commit's entries. If .gitmodules cannot be read, it returns them with the error.
func (r Runner) Submodules(ctx context.Context, entries []Entry) (submodules []Submodule, err error) {
	var records []string
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Path == ".gitmodules" && strings.HasPrefix(e.Mode, "100") }); i >= 0 {
		records, err = r.List(ctx, "config", "--no-includes", "--null", "--list", "--blob", entries[i].Hash)
	}
	settings, names := map[string]string{}, map[string]string{}
	for _, record := range records {
		key, value, _ := strings.Cut(strings.TrimPrefix(record, "submodule."), "\n")
		settings[key] = value
		if name, ok := strings.CutSuffix(key, ".path"); ok {
			names[value] = name
		}
	}
	for _, entry := range entries {
		if name := names[entry.Path]; entry.IsSubmodule() {
			submodules = append(submodules, Submodule{entry.Path, entry.Hash, name, settings[name+".url"]})
		}
	}
	if submodules == nil {
		return nil, nil
	}
	return submodules, err
}

// CommitTime returns when a commit was made, in seconds since 1970.
func (r Runner) CommitTime(ctx context.Context, commit string) (int64, error) {
	seconds, err := r.Run(ctx, "log", "-1", "--no-show-signature", "--format=%ct", commit)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(seconds, 10, 64)
}
