package chart

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// read reads a folder or an archive of the source.
func (l *loader) read(ctx context.Context, name string) (c *Chart, isFolder bool, err error) {
	info, err := fs.Stat(l.source, name)
	if err != nil {
		return nil, false, err
	}
	if info.IsDir() {
		c, err = l.readFolder(ctx, name)
		return c, true, err
	}
	archive, err := l.readFile(name)
	if err == nil {
		c, err = l.unpack(archive, 0)
	}
	return c, false, err
}

func (l *loader) readFile(name string) ([]byte, error) {
	info, err := fs.Stat(l.source, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	if err := l.budget.Add(name, info.Size()); err != nil {
		return nil, err
	}
	return fs.ReadFile(l.source, name)
}

func (l *loader) readFolder(ctx context.Context, dir string) (*Chart, error) {
	patterns, err := l.readFile(path.Join(dir, ignore.HelmIgnore))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ignored, err := ignore.Parse(bytes.NewReader(patterns))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	ignored.AddDefaults()

	files := map[string][]byte{}
	err = fs.WalkDir(l.source, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == dir {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		inChart := strings.TrimPrefix(name, dir+"/")
		switch isIgnored := ignored.Ignore(inChart, info); {
		case isIgnored && entry.IsDir():
			return fs.SkipDir
		case !isIgnored && entry.Type().IsRegular(): // A source's artifact holds no links.
			files[inChart], err = l.readFile(name)
		}
		if err != nil {
			return err
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return nil, err
	}
	return l.assemble(files, 0)
}

// ErrNotFetched is the cause of an error about a dependency that there was no way to fetch.
var ErrNotFetched = errors.New("it has not been fetched")

// Dependency is a chart that another needs.
type Dependency struct {
	Name string
	// Version is exact if the chart has a lock, and may be a range otherwise.
	Version string
	// Repository is an http, https or oci URL.
	Repository string
}

type dependency struct {
	Dependency
	alias string
}

func dependenciesIn(file *yamledit.Node) (found []dependency) {
	for _, item := range file.Get("dependencies").Items() {
		text := func(key string) string { return item.Get(key).Text() }
		found = append(found, dependency{Dependency{text("name"), text("version"), text("repository")}, text("alias")})
	}
	return found
}

// addSubcharts adds the entries of charts/, each given as its files. An archive is one file without a name.
func (l *loader) addSubcharts(c *Chart, entries map[string]map[string][]byte, depth int) error {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		var subchart *Chart
		var err error
		switch {
		case strings.IndexAny(name, "_.") == 0:
			continue
		case path.Ext(name) == ".tgz":
			subchart, err = l.unpack(entries[name][""], depth)
		default:
			subchart, err = l.assemble(entries[name], depth)
		}
		if err != nil {
			return fmt.Errorf("charts/%s: %w", name, err)
		}
		c.subcharts = append(c.subcharts, subchart)
	}
	return nil
}

// addDependencies adds what the folder dir lacks. Like source-controller, it leaves the dependencies of those as they are.
func (l *loader) addDependencies(ctx context.Context, c *Chart, dir string) error {
	wanted, vendored := c.dependencies, slices.Clone(c.subcharts)
	for _, name := range []string{"requirements.lock", "Chart.lock"} {
		lock, err := l.parse(c, name)
		if err != nil {
			return err
		}
		if lock != nil {
			wanted = dependenciesIn(lock)
		}
	}
	var added []Dependency
	for _, d := range wanted {
		if slices.Contains(added, d.Dependency) || slices.ContainsFunc(vendored, func(s *Chart) bool { return s.Name == d.Name || s.Name == d.alias }) {
			continue
		}
		subchart, err := l.resolve(ctx, d.Dependency, dir)
		if err != nil {
			return fmt.Errorf("its dependency %s %s cannot be added: %w", d.Name, d.Version, err)
		}
		c.subcharts, added = append(c.subcharts, subchart), append(added, d.Dependency)
	}
	return nil
}

func (l *loader) resolve(ctx context.Context, d Dependency, dir string) (*Chart, error) {
	local, isLocal := strings.CutPrefix(d.Repository, "file://")
	switch {
	case d.Repository == "":
		return nil, errors.New("it has no repository, and is not in charts/")
	case strings.HasPrefix(d.Repository, "@"), strings.HasPrefix(d.Repository, "alias:"):
		return nil, fmt.Errorf("source-controller takes no alias such as %s for a repository; write its URL", d.Repository)
	case isLocal:
		c, _, err := l.read(ctx, source.Clean(path.Join(dir, local)))
		if err == nil && !chartutil.IsCompatibleRange(d.Version, c.Version) {
			err = fmt.Errorf("%s has the version %s", d.Repository, c.Version)
		}
		return c, err
	case l.options.Fetch == nil:
		return nil, ErrNotFetched
	}
	archive, err := l.options.Fetch(ctx, d)
	if err != nil {
		return nil, err
	}
	l.fetched = append(l.fetched, d)
	return l.unpack(archive, 1)
}
