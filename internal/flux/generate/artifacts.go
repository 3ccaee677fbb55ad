// Package generate does what source-watcher and Flux Operator do with their objects:
// it makes the artifacts of an ArtifactGenerator, and the objects of a ResourceSet or a FluxInstance.
package generate

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Artifact is one ExternalArtifact of an ArtifactGenerator.
type Artifact struct {
	Name  string
	Files *source.Source
	// Entry is its item of spec.artifacts.
	Entry *yamledit.Node
}

// generator is the work on one ArtifactGenerator.
type generator struct {
	sources map[string]*source.Source
	limits  transform.Limits
	// files and bytes count what all its artifacts hold, and of that what is in memory.
	files, bytes int
}

// Artifacts carries out the spec of an ArtifactGenerator, whose sources are given by their aliases.
func Artifacts(ctx context.Context, spec *yamledit.Node, sources map[string]*source.Source, limits transform.Limits) ([]Artifact, *Fault) {
	g := &generator{sources: sources, limits: limits}
	matches, fault := g.matchPattern(spec.Get("pathPattern"))
	if fault != nil {
		return nil, fault
	}
	var artifacts []Artifact
	names := map[string]bool{}
	for _, captures := range matches {
		for _, entry := range spec.Get("artifacts").Items() {
			artifact := Artifact{Name: captures.fill(entry.Get("name").Text(), strings.ToLower), Files: source.Empty(), Entry: entry}
			if names[artifact.Name] || artifact.Name == "" || strings.Contains(artifact.Name, "{") {
				return nil, &Fault{At: entry, Message: fmt.Sprintf("%q cannot be the name of an artifact: it is taken, empty, or has an unknown capture", artifact.Name),
					Fix: "give each artifact a name of its own, with every capture of pathPattern in it"}
			}
			names[artifact.Name] = true
			for _, operation := range entry.Get("copy").Items() {
				if ctx.Err() != nil {
					return nil, nil
				}
				if fault := g.copy(operation, captures, artifact.Files); fault != nil {
					return nil, fault
				}
			}
			artifacts = append(artifacts, artifact)
		}
	}
	return artifacts, nil
}

// open returns the source and the path that @ALIAS/PATH names.
func (g *generator) open(at *yamledit.Node, text string) (*source.Source, string, *Fault) {
	alias, name, hasPath := strings.Cut(strings.TrimPrefix(text, "@"), "/")
	switch {
	case !hasPath || !strings.HasPrefix(text, "@") || g.sources[alias] == nil:
		return nil, "", &Fault{At: at, Message: yamledit.Quote(text) + " does not start with @ALIAS/ of a source",
			Fix: "the aliases are " + strings.Join(slices.Sorted(maps.Keys(g.sources)), ", ")}
	case leadsOut(name):
		return nil, "", &Fault{At: at, Message: text + " leads out of the source", Fix: "give the path from the top of the source, without .."}
	}
	return g.sources[alias], name, nil
}

func leadsOut(name string) bool { return !filepath.IsLocal(cmp.Or(name, ".")) }

// captures has what the names in a pathPattern stand for in one folder.
type captures map[string]string

var capture = regexp.MustCompile(`\{(\w+)\}`)

func (c captures) fill(text string, spell func(string) string) string {
	return capture.ReplaceAllStringFunc(text, func(name string) string {
		if value, ok := c[name[1:len(name)-1]]; ok {
			return spell(value)
		}
		return name
	})
}

// matchPattern returns the captures of each folder that a pathPattern matches. Without one, there is one match.
func (g *generator) matchPattern(at *yamledit.Node) ([]captures, *Fault) {
	if at.Text() == "" {
		return []captures{nil}, nil
	}
	from, pattern, fault := g.open(at, at.Text())
	if fault != nil {
		return nil, fault
	}
	pattern = path.Clean(pattern)
	wildcards := strings.NewReplacer(`\*`, `[^/]*`, `\?`, `[^/]`, `\{`, "{", `\}`, "}")
	expression, err := regexp.Compile("^" + capture.ReplaceAllString(wildcards.Replace(regexp.QuoteMeta(pattern)), `(?P<$1>[^/]+)`) + "$")
	if err != nil {
		return nil, faultAt(at, err)
	}
	folders, err := fs.Glob(from.FS(), capture.ReplaceAllString(pattern, "*"))
	if err != nil {
		return nil, faultAt(at, err)
	}
	var matches []captures
	for _, folder := range folders {
		values := expression.FindStringSubmatch(folder)
		if file, _ := from.Stat(folder); values == nil || !file.IsDir || !hasFiles(from, folder) {
			continue
		}
		match := captures{}
		for i, name := range expression.SubexpNames()[1:] {
			match[name] = values[i+1]
		}
		matches = append(matches, match)
	}
	if matches == nil {
		return nil, &Fault{At: at, Message: "no folder matches " + at.Text(), Fix: "correct the pattern"}
	}
	return matches, nil
}

func hasFiles(from *source.Source, name string) bool {
	for range from.Files(name) {
		return true
	}
	return false
}

// Fault is what is wrong with a field of an object.
type Fault struct {
	At           *yamledit.Node
	Message, Fix string
	// Limit is set, in place of Message and Fix, if the field leads past a limit.
	Limit []transform.Diagnostic
}

func faultAt(at *yamledit.Node, err error) *Fault { return &Fault{At: at, Message: err.Error()} }
