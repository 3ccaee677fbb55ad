package publish

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/files/outdir"
)

// The trailers are a stored format: later releases must go on reading them.
const (
	sourceTrailer = "Source-Commit: "
	folderTrailer = "Output-Folder: "
)

var sourceLine = regexp.MustCompile(`(?m)^` + sourceTrailer + `([0-9a-f]{40}|[0-9a-f]{64})$`)

// Author is who makes the commits.
type Author struct{ Name, Email string }

// withTrailers returns a message that names the source commit and the folders.
func (r *Remote) withTrailers(ctx context.Context, message string, folders []string) (string, error) {
	args := []string{"interpret-trailers", "--no-divider", "--where=end", "--if-exists=add", "--if-missing=add", "--trailer=" + sourceTrailer + r.checkout.Commit}
	for _, folder := range folders {
		args = append(args, "--trailer="+folderTrailer+folder)
	}
	output, err := r.tips.Pipe(ctx, []byte(message+"\n"), args...)
	return string(output), err
}

// sourceOf returns the source that a commit names for a folder, if it names one.
func (r *Remote) sourceOf(ctx context.Context, commit, folder string) (string, error) {
	if commit == "" {
		return "", nil
	}
	text, err := r.tips.Run(ctx, "cat-file", "commit", commit)
	sources := sourceLine.FindAllStringSubmatch(text, -1)
	if sources == nil || !slices.Contains(strings.Split(text, "\n"), folderTrailer+folder) {
		return "", err
	}
	return sources[len(sources)-1][1], nil
}

var escapePath = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// commit makes a commit without an index or a work tree, so no filter or
// ignore rule applies. Without a parent it is an orphan.
func (r *Remote) commit(ctx context.Context, parent string, author Author, message string, steps []outdir.Step) (string, error) {
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "feature force\ncommit refs/made\nmark :1\ncommitter %s <%s> now\ndata %d\n%s\n", author.Name, author.Email, len(message), message)
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	// Stale files go first, since a new file may take the name of their folder.
	for _, step := range steps {
		if step.Action == outdir.Remove {
			fmt.Fprintf(&stream, "D \"%s\"\n", escapePath.Replace(step.Name))
		}
	}
	for _, step := range steps {
		mode := modeFile
		if step.Executable {
			mode = modeExecutable
		}
		if step.Action != outdir.Remove {
			fmt.Fprintf(&stream, "M %s inline \"%s\"\ndata %d\n%s\n", mode, escapePath.Replace(step.Name), len(step.Data), step.Data)
		}
	}
	stream.WriteString("\nget-mark :1\ndone\n")
	output, err := r.tips.Pipe(ctx, stream.Bytes(), "fast-import", "--quiet", "--done", "--date-format=now")
	return strings.TrimSpace(string(output)), err
}

// Signer has the server make a signed commit, and moves no ref. parent and its tree are empty for an orphan.
type Signer func(ctx context.Context, parent, parentTree, message string, steps []outdir.Step) (commit string, err error)

// signed returns a commit that the server has signed, with the files of a local one. It is fetched, so that it can be pushed with the records as any other.
func (a *attempt) signed(ctx context.Context, local, message string, steps []outdir.Step) (commit string, err error) {
	var parentTree string
	if a.tip() != "" {
		parentTree, err = a.tips.Run(ctx, "rev-parse", a.tip()+"^{tree}")
	}
	if err == nil {
		commit, err = a.Sign(ctx, a.tip(), parentTree, message, steps)
	}
	if err == nil {
		// With a depth of 1, Git would not see that the push is a fast-forward.
		err = download(ctx, a.tips, "--depth=2", commit)
	}
	if err != nil {
		return "", err
	}
	same, err := a.haveSameFiles(ctx, commit, local)
	if err == nil && !same {
		err = fmt.Errorf("the signed commit %s does not have the files that were rendered, so the branch was left as it is", commit)
	}
	return commit, err
}

// canStandFor reports whether an earlier commit has the files of a new one, and a signature if one is wanted.
func (a *attempt) canStandFor(ctx context.Context, old, commit string) (bool, error) {
	same, err := a.haveSameFiles(ctx, old, commit)
	if !same || a.Sign == nil {
		return same, err
	}
	text, err := a.tips.Run(ctx, "cat-file", "commit", old)
	header, _, _ := strings.Cut(text, "\n\n")
	return strings.Contains(header, "\ngpgsig"), err
}

func (r *Remote) haveSameFiles(ctx context.Context, commit, other string) (bool, error) {
	trees, err := r.tips.Run(ctx, "rev-parse", commit+"^{tree}", other+"^{tree}")
	ours, theirs, _ := strings.Cut(trees, "\n")
	return err == nil && ours == theirs, err
}
