package chart

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// Chart is a chart as source-controller would pack it. It never changes, so releases can share it.
type Chart struct {
	// Name and Version are those of Chart.yaml.
	Name, Version string
	// Fetched are the dependencies that its folder lacks, and that source-controller gets from their repositories.
	Fetched []Dependency

	files        map[string][]byte
	subcharts    []*Chart
	dependencies []dependency
	valuesFiles  [][]byte
	// fullVersion has the suffix, if there is one.
	fullVersion string
	// digest is the hash of all that a worker gets of the chart.
	digest     func() string
	remote     *remoteSchemas
	typeOnce   sync.Once
	valuesType *schema.Type
}

// UnknownRevision stands in LoadOptions for a commit or a digest that only the cluster will know.
const UnknownRevision = "000000000000"

// LoadOptions are the fields of a HelmChart that shape its artifact, and what loading needs.
type LoadOptions struct {
	// ValuesFiles replace values.yaml. For Load they are paths in the source, and for Unpack in the chart.
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
	// Revision is the commit or digest that .Chart.Version shows: that of an OCIRepository,
	// or of the source under reconcileStrategy: Revision. It may be spelled main@sha1:….
	Revision string
	// Fetch returns the archive of a dependency that a folder lacks. Its errors are wrapped. If it is nil, they are ErrNotFetched.
	Fetch func(context.Context, Dependency) ([]byte, error)
	// FetchSchema returns a schema that a remote $ref names. It may be nil. An error gives a warning in each render.
	FetchSchema func(ctx context.Context, url string) ([]byte, error)
	Limits      transform.Limits
}

// Load reads the chart at a path of a source, which is a folder or an archive.
// A limit that is passed gives a transform.Diagnostic for an error.
func Load(ctx context.Context, files fs.FS, name string, options LoadOptions) (*Chart, error) {
	l := &loader{source: files, options: options, budget: tarball.Budget{Limits: options.Limits}}
	name = source.Clean(name)
	c, isFolder, err := l.read(ctx, name)
	if err == nil && isFolder {
		err = l.addDependencies(ctx, c, name)
		c.Fetched = l.fetched
	}
	if err != nil {
		return nil, err
	}
	return l.finish(c, func(name string) ([]byte, error) { return l.readFile(source.Clean(name)) })
}

// Unpack reads a chart from the archive that a Helm or OCI repository holds.
func Unpack(archive []byte, options LoadOptions) (*Chart, error) {
	l := &loader{options: options, budget: tarball.Budget{Limits: options.Limits}}
	c, err := l.unpack(archive, 0)
	if err != nil {
		return nil, err
	}
	return l.finish(c, func(name string) ([]byte, error) {
		if data, found := c.files[path.Clean(name)]; found {
			return data, nil
		}
		return nil, fs.ErrNotExist
	})
}

// loader counts what one chart reads against the limits.
type loader struct {
	source  fs.FS
	options LoadOptions
	budget  tarball.Budget
	fetched []Dependency
}

func (l *loader) finish(c *Chart, read func(name string) ([]byte, error)) (*Chart, error) {
	for _, name := range l.options.ValuesFiles {
		data, err := read(name)
		if errors.Is(err, fs.ErrNotExist) && l.options.IgnoreMissingValuesFiles {
			data, err = nil, nil
		}
		if err != nil {
			return nil, fmt.Errorf("the file %s of valuesFiles: %w", name, err)
		}
		c.valuesFiles = append(c.valuesFiles, data)
	}
	c.remote = &remoteSchemas{fetch: l.options.FetchSchema, documents: map[string][]byte{}, errors: map[string]error{}}
	c.digest = sync.OnceValue(func() string { return digestOf(c.forWorker()) })
	var suffix []string
	if revision := l.options.Revision[strings.LastIndexByte(l.options.Revision, ':')+1:]; revision != "" {
		suffix = append(suffix, revision[:min(len(revision), 12)])
	}
	if len(l.options.ValuesFiles) > 0 {
		suffix = append(suffix, "1") // The generation of a new HelmChart.
	}
	if suffix == nil {
		return c, nil
	}
	version, err := semver.NewVersion(c.Version)
	if err == nil {
		*version, err = version.SetMetadata(strings.Join(suffix, "."))
	}
	if err != nil {
		return nil, fmt.Errorf("the version %q of the chart cannot take a suffix: %w", c.Version, err)
	}
	c.fullVersion = version.String()
	return c, nil
}

// maxNesting bounds subcharts in subcharts.
const maxNesting = 16

// assemble sorts files into a chart and its subcharts, by the rules of Helm's loader.
func (l *loader) assemble(files map[string][]byte, depth int) (*Chart, error) {
	if depth > maxNesting {
		return nil, fmt.Errorf("its subcharts nest more than %d deep", maxNesting)
	}
	c := &Chart{files: map[string][]byte{}}
	inner := map[string]map[string][]byte{}
	for name, data := range files {
		below, isBelow := strings.CutPrefix(name, "charts/")
		if !isBelow || path.Ext(name) == ".prov" {
			c.files[name] = bytes.TrimPrefix(data, []byte("\ufeff"))
			continue
		}
		subchart, rest, _ := strings.Cut(below, "/")
		if inner[subchart] == nil {
			inner[subchart] = map[string][]byte{}
		}
		inner[subchart][rest] = data
	}
	if err := l.readMetadata(c); err != nil {
		return nil, err
	}
	return c, l.addSubcharts(c, inner, depth+1)
}

// parse returns nil for a file that the chart lacks.
func (l *loader) parse(c *Chart, name string) (*yamledit.Node, error) {
	for root, err := range yamledit.ParseAll(string(c.files[name]), tree.DocumentLimits(l.options.Limits)) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return root, nil
	}
	return nil, nil
}

func (l *loader) readMetadata(c *Chart) error {
	metadata, err := l.parse(c, "Chart.yaml")
	if err != nil {
		return err
	}
	c.Name, c.Version = metadata.Get("name").Text(), metadata.Get("version").Text()
	if c.Name == "" {
		return errors.New("it has no Chart.yaml with a name")
	}
	requirements, err := l.parse(c, "requirements.yaml")
	if requirements.Get("dependencies") != nil {
		metadata = requirements
	}
	c.dependencies = dependenciesIn(metadata)
	return err
}

func (c *Chart) forWorker() helm.Chart {
	packed := helm.Chart{Files: c.files, ValuesFiles: c.valuesFiles, Version: c.fullVersion}
	for _, subchart := range c.subcharts {
		packed.Subcharts = append(packed.Subcharts, subchart.forWorker())
	}
	return packed
}

// unpack is Helm's own reading of an archive, but within our limits.
func (l *loader) unpack(archive []byte, depth int) (*Chart, error) {
	files := map[string][]byte{}
	err := tarball.Walk(bytes.NewReader(archive), &l.budget, func(entry string, content io.Reader) (err error) {
		_, name, _ := strings.Cut(strings.ReplaceAll(entry, `\`, "/"), "/")
		name = path.Clean(name)
		if !fs.ValidPath(name) || name == "." {
			return fmt.Errorf("its archive has %q, which is outside the chart's folder", entry)
		}
		files[name], err = io.ReadAll(content)
		return err
	})
	if errors.Is(err, tarball.ErrDamaged) {
		return nil, fmt.Errorf("it is not the archive of a chart: %w", err)
	}
	if err != nil {
		return nil, err
	}
	return l.assemble(files, depth)
}
