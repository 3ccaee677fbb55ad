package publish

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"testing/fstest"

	"github.com/flux-transform/flux-transform/internal/remote/git"
)

const (
	modeFile       = "100644"
	modeExecutable = "100755"
)

// Read returns the content of folders on a branch. What does not exist is empty.
func (r *Remote) Read(ctx context.Context, branch string, folders []string) ([]fs.FS, error) {
	ref, err := r.branchRef(ctx, branch)
	if err != nil {
		return nil, err
	}
	commits, err := r.fetch(ctx, ref)
	if err != nil {
		return nil, err
	}
	return r.read(ctx, commits[ref], folders)
}

// read keeps the files in memory, where no system changes their names, modes or line ends.
func (r *Remote) read(ctx context.Context, commit string, folders []string) ([]fs.FS, error) {
	var entries []git.Entry
	var err error
	if commit != "" {
		entries, err = r.tips.Tree(ctx, commit)
	}
	if err != nil {
		return nil, err
	}
	contents := make([]fs.FS, len(folders))
	for i, folder := range folders {
		contents[i], err = r.readFolder(ctx, entries, folder)
		if err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// readFolder returns one folder among the entries of a whole commit.
func (r *Remote) readFolder(ctx context.Context, entries []git.Entry, folder string) (fs.FS, error) {
	content := fstest.MapFS{}
	var files []*fstest.MapFile
	var blobs bytes.Buffer
	for _, entry := range entries {
		if strings.HasPrefix(folder+"/", entry.Path+"/") {
			return nil, fmt.Errorf("on the branch, %s is a file, a link or a submodule, so %s cannot be a folder", entry.Path, folder)
		}
		name, isInside := strings.CutPrefix(entry.Path, folder+"/")
		if !isInside {
			continue
		}
		mode, isRegular := map[string]fs.FileMode{modeFile: 0o644, modeExecutable: 0o755}[entry.Mode]
		if !isRegular {
			content[name] = &fstest.MapFile{Mode: fs.ModeIrregular}
			continue
		}
		content[name] = &fstest.MapFile{Mode: mode}
		files = append(files, content[name])
		blobs.WriteString(entry.Hash + "\n")
	}

	output, err := r.tips.Pipe(ctx, blobs.Bytes(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		header, rest, _ := bytes.Cut(output, []byte("\n"))
		size, err := strconv.Atoi(string(header))
		if err != nil {
			return nil, fmt.Errorf("git cat-file: %s", header)
		}
		file.Data, output = rest[:size], rest[size+1:]
	}
	return content, nil
}
