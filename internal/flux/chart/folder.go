package chart

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"helm.sh/helm/v4/pkg/ignore"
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
	if err := l.count(name, info.Size()); err != nil {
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
