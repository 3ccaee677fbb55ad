package publish

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"testing/fstest"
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
	var entries []string
	var err error
	if commit != "" {
		entries, err = r.tips.List(ctx, "ls-tree", "-r", "-z", commit)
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

// readFolder takes the lines of git ls-tree for a whole commit.
func (r *Remote) readFolder(ctx context.Context, entries []string, folder string) (fs.FS, error) {
	content := fstest.MapFS{}
	var files []*fstest.MapFile
	var blobs bytes.Buffer
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(folder+"/", path+"/") {
			return nil, fmt.Errorf("on the branch, %s is a file, a link or a submodule, so %s cannot be a folder", path, folder)
		}
		name, isInside := strings.CutPrefix(path, folder+"/")
		if !isInside {
			continue
		}
		fields := strings.Fields(about) // The mode, the type and the hash.
		mode, isRegular := map[string]fs.FileMode{modeFile: 0o644, modeExecutable: 0o755}[fields[0]]
		if !isRegular {
			content[name] = &fstest.MapFile{Mode: fs.ModeIrregular}
			continue
		}
		content[name] = &fstest.MapFile{Mode: mode}
		files = append(files, content[name])
		blobs.WriteString(fields[2] + "\n")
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
