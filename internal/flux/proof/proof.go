// Package proof checks that mirroring a tree file by file does not change what kustomize makes of it.
//
// kustomize selects images by name, copies them and edits parts of them, in more ways than a
// transform of single files can foresee. So each kustomization that edits its objects is built
// twice: as it was, with the transform after the build, and as it is rendered. The two must agree.
package proof

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/hooks"
	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

// version is a state of the tree.
type version int

const (
	original version = iota
	rendered
	// unmirrored is rendered without the mirror. It shows which differences come from substitution alone.
	unmirrored
)

// perVersion returns a function that calls get at most once for each version.
func perVersion[T any](get func(version) T) func(version) T {
	var values memo.Map[version, T]
	return func(v version) T { return values.Get(v, func() T { return get(v) }) }
}

// prover is one run of Render. Its trials run concurrently, and only read it.
type prover struct {
	entries []tree.Entry
	options transform.Options
	limits  yamledit.Limits
	builder *kustomize.Builder
	secrets secret.Values

	// result returns the transform of the tree. The original has none.
	result func(version) *transform.Result
	files  func(version) *source.Source

	// byName has the content of each file, and byFolder the kustomization files.
	byName   map[string]string
	byFolder map[string]*target
	targets  []*target
	folders  func() map[string]string
	sources  func() sources

	accepted accepted
	// written has the signatures of the Flux Kustomizations as the files have them.
	written map[string]bool
}

// Render builds a tree before and after its transform with these options, and compares the builds.
func Render(ctx context.Context, workers *worker.Pool, entries []tree.Entry, options transform.Options) (outcome Outcome) {
	if !options.Images.HasMirror() {
		return outcome
	}
	p := newProver(ctx, workers, entries, options)
	p.findTargets()
	if !slices.ContainsFunc(p.targets, func(t *target) bool { return t.edits != nil }) {
		return outcome
	}
	p.accepted = newAccepted(entries, p.result(rendered), options.Images)
	trials := make([][]*trial, len(p.targets))
	var group errgroup.Group
	group.SetLimit(workers.Size() + 1) // While the workers build, this process can transform.
	for i, t := range p.targets {
		if reached := p.reach(t); editsOf(reached) != nil && !t.isComponent && !t.isForeign {
			group.Go(func() error {
				trials[i] = p.tryWithChildren(ctx, &trial{target: t, reached: reached})
				return nil
			})
		}
	}
	_ = group.Wait()
	if ctx.Err() != nil {
		outcome.Faults.Interrupted(ctx)
		return outcome
	}
	return p.conclude(slices.Concat(trials...))
}

func newProver(ctx context.Context, workers *worker.Pool, entries []tree.Entry, options transform.Options) *prover {
	// These have no bearing on images. Without a session, live values are not asked for again.
	hooks.Of(&options).Live, options.Seal, options.RepairTypes, options.Images.StrictImages, options.OmitChanges = nil, false, false, false, true
	if options.Undefined != transform.UndefinedEmpty {
		options.Undefined = transform.UndefinedKeep
	}
	p := &prover{
		entries: entries, options: options, limits: tree.DocumentLimits(options.Limits), builder: &kustomize.Builder{Workers: workers, Limits: options.Limits},
		byName: map[string]string{}, byFolder: map[string]*target{}, written: map[string]bool{},
	}
	vars.AddSecrets(&p.secrets, options.Variables)
	files := make([]transform.File, len(entries))
	for i, entry := range entries {
		files[i], p.byName[entry.Name] = transform.File{Name: entry.Path, Text: entry.Text, Handling: entry.Handling}, entry.Text
	}
	p.result = perVersion(func(v version) *transform.Result { return fault.Transform(ctx, files, p.optionsOf(v)) })
	p.files, p.folders, p.sources = perVersion(p.newSource), sync.OnceValue(p.indexFolders), sync.OnceValue(p.readSources)
	return p
}

func (p *prover) substitutes() bool { return p.options.Always || len(p.options.Variables) > 0 }

func (p *prover) optionsOf(v version) transform.Options {
	options := p.options
	if v == unmirrored {
		options.Images = images.Options{}
	}
	return options
}

// text returns the content of an entry in a version. It reports false if that version's transform has failed.
func (p *prover) text(v version, entry int) (string, bool) {
	if v == original {
		return p.entries[entry].Text, true
	}
	if files := p.result(v).Files; files != nil {
		return string(files[entry].Data), true
	}
	return "", false
}

func (p *prover) newSource(v version) *source.Source {
	files := source.Empty()
	for i, entry := range p.entries {
		text, ok := p.text(v, i)
		if !ok {
			break
		}
		_ = files.Add(entry.Name, source.File{Path: entry.Path}.WithData([]byte(text))) // The names of one tree do not clash.
		// Messages call a folder by its path.
		for name, read := entry.Name, entry.Path; name != "."; {
			name, read = path.Dir(name), filepath.Dir(read)
			_ = files.Add(name, source.File{Path: read, IsDir: true})
		}
	}
	return files
}
