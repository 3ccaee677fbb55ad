package generate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/files/tarball"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// maxAlternatives is source-watcher's bound on a glob, whose cost doubles with each.
const maxAlternatives = 20

// copying is one entry of an artifact's copy.
type copying struct {
	*generator
	entry    *yamledit.Node
	from, to *source.Source
	// pattern is the path in from, and destination that in to.
	pattern, destination string
	exclude              []string
	strategy             string
}

func (g *generator) copy(entry *yamledit.Node, match captures, into *source.Source) *Fault {
	c := &copying{generator: g, entry: entry, to: into, strategy: entry.Get("strategy").Text()}
	at, to := cmp.Or(entry.Get("from"), entry), match.fill(entry.Get("to").Text(), strings.Clone)
	var fault *Fault
	if c.from, c.pattern, fault = g.open(at, match.fill(at.Text(), strings.Clone)); fault != nil {
		return fault
	}
	destination, isInArtifact := strings.CutPrefix(to, "@artifact/")
	if !isInArtifact || leadsOut(destination) || slices.Contains(strings.Split(destination, "/"), "..") {
		return &Fault{At: cmp.Or(entry.Get("to"), entry), Message: yamledit.Quote(to) + " is not a path in the artifact", Fix: "start it with @artifact/, and use no .."}
	}
	c.destination = path.Clean(destination)
	for _, item := range append([]*yamledit.Node{at}, entry.Get("exclude").Items()...) {
		if !doublestar.ValidatePattern(item.Text()) && item != at || strings.Count(item.Text(), ",") > maxAlternatives {
			return &Fault{At: item, Message: "the glob is not valid, or has too many alternatives", Fix: "correct it"}
		}
		if item != at {
			c.exclude = append(c.exclude, match.fill(item.Text(), strings.Clone))
		}
	}
	if !slices.Contains([]string{"", "Overwrite", "Merge", "Extract"}, c.strategy) {
		return &Fault{At: entry.Get("strategy"), Message: yamledit.Quote(c.strategy) + " is not a strategy", Fix: "use Overwrite, Merge or Extract"}
	}
	if strings.ContainsAny(c.pattern, "*?[]") {
		return c.copyMatches()
	}
	return c.copyOne(strings.HasSuffix(to, "/"))
}

func (c *copying) nothingMatches(why source.Reason) *Fault {
	if c.entry.Get("optional").Text() == "true" {
		return nil
	}
	fault := &Fault{At: c.entry.Get("from"), Message: "nothing in the source matches " + c.pattern + ", so the generator fails", Fix: "correct the path"}
	if why != "" {
		fault.Message, fault.Fix = fmt.Sprintf("%s %s, so the generator does not get it, and fails", c.pattern, why), why.Fix()
	}
	return fault
}

// copyOne copies one file or folder as cp -r does: a folder is copied into the destination, and not only its content.
func (c *copying) copyOne(isIntoFolder bool) *Fault {
	name := path.Clean(c.pattern)
	file, err := c.from.Stat(name)
	existing, _ := c.to.Stat(c.destination) // What is missing is no folder.
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return c.nothingMatches("")
	case !hasFiles(c.from, name):
		return c.nothingMatches(file.Left)
	case c.strategy == "Extract" && (file.IsDir || !isTarball(name)):
		return &Fault{At: c.entry.Get("from"), Message: "Extract takes a .tar.gz or .tgz file, and " + name + " is none", Fix: "name the archive"}
	case file.IsDir:
		return c.copyAll(name, path.Join(c.destination, path.Base(name)), name)
	case c.isExcluded(name, "."):
		return nil
	case c.strategy == "Extract":
		return c.extract(file)
	case isIntoFolder || existing.IsDir:
		return c.copyAll(name, path.Join(c.destination, path.Base(name)), ".")
	default:
		return c.copyAll(name, c.destination, ".")
	}
}

// copyMatches copies what a glob matches. Each match keeps its whole path, unless the pattern is FOLDER/**.
func (c *copying) copyMatches() *Fault {
	// Only for Extract does ** span folders. Elsewhere it is *, and each folder that matches is copied whole.
	matches, err := fs.Glob(c.from.FS(), c.pattern)
	if c.strategy == "Extract" {
		matches, err = doublestar.Glob(c.from.FS(), c.pattern)
	}
	base := path.Dir(c.pattern[:strings.IndexAny(c.pattern, "*?[]")] + "x")
	folder, folderErr := c.from.Stat(base)
	if _, isUnchecked := errors.AsType[*source.SubmoduleError](folderErr); isUnchecked {
		err = folderErr
	}
	if err != nil {
		return faultAt(c.entry.Get("from"), err)
	}
	matches = slices.DeleteFunc(matches, func(name string) bool { return name == "." || c.isExcluded(name, base) || !hasFiles(c.from, name) })
	if len(matches) == 0 {
		return c.nothingMatches(folder.Left)
	}
	if c.pattern == path.Join(base, "**") && c.strategy != "Extract" {
		return c.copyAll(base, c.destination, base)
	}
	for _, name := range matches {
		var fault *Fault
		if c.strategy != "Extract" {
			fault = c.copyAll(name, path.Join(c.destination, name), base)
		} else if file, _ := c.from.Stat(name); isTarball(name) && !file.IsDir {
			fault = c.extract(file)
		}
		if fault != nil {
			return fault
		}
	}
	return nil
}

// copyAll gives a file or a folder a new name. Exclusions count from the top of the source, and from base.
func (c *copying) copyAll(name, newName, base string) *Fault {
	for file, err := range c.from.AllFiles(name) {
		if err != nil {
			return faultAt(c.entry.Get("from"), err)
		}
		isExcluded := false
		for part := file.Name; part != base && part != "." && !isExcluded; part = path.Dir(part) {
			isExcluded = c.isExcluded(part, base)
			if part == name {
				break
			}
		}
		if isExcluded {
			continue
		}
		if fault := c.put(path.Join(newName, source.Below(name, file.Name)), file); fault != nil {
			return fault
		}
	}
	return nil
}

func (c *copying) isExcluded(name, base string) bool {
	return slices.ContainsFunc(c.exclude, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, source.Below(base, name)) ||
			!strings.Contains(pattern, "/") && doublestar.MatchUnvalidated(pattern, path.Base(name))
	})
}

// merges reports whether a file of the source is merged into one that has its name.
// source-watcher merges only what from matches by itself, and overwrites with what it reaches through a folder.
func (c *copying) merges(file source.File) bool {
	matches, _ := path.Match(c.pattern, file.Name) // A glob has been checked by now.
	return c.strategy == "Merge" && (matches || file.Name == path.Clean(c.pattern))
}

// put adds a file to the artifact. One that the source leaves out is added with its reason, so that a build which misses it can say why.
func (c *copying) put(name string, file source.File) *Fault {
	old, err := c.to.Stat(name)
	exists := err == nil
	if exists && file.Left != "" {
		return nil
	}
	if exists && !old.IsDir && old.Left == "" && c.merges(file) {
		if file, err = merge(old, file, c.limits); err != nil {
			return &Fault{At: c.entry, Message: "cannot merge into " + name + ": " + err.Error(), Fix: "Merge takes YAML maps, as Helm's values are"}
		}
	}
	if file.Left == "" && source.IsUsuallyLeft(name) {
		file.Left = source.ByGenerator
	}
	c.files, c.bytes = c.files+1, c.bytes+len(file.Data)
	if tooLarge := c.limits.Check(name, 0, c.files, c.bytes); tooLarge != nil {
		return &Fault{At: c.entry, Limit: tooLarge}
	}
	if err := c.to.Add(name, file); err != nil {
		return faultAt(c.entry, err)
	}
	return nil
}

// values is a YAML map, as encoding/json has it.
type values = map[string]any

// merge is Helm's merge of values: maps are merged, and all else is replaced.
func merge(base, overlay source.File, limits transform.Limits) (source.File, error) {
	merged := values{}
	for _, file := range []source.File{base, overlay} {
		if tooLarge := limits.Check(file.Name, file.Size, 0, 0); tooLarge != nil {
			return file, tooLarge[0]
		}
		data, err := file.Read()
		if err != nil {
			return file, err
		}
		for root, err := range yamledit.ParseAll(yamledit.Decode(data), tree.DocumentLimits(limits)) {
			var document values
			if err != nil {
				return file, fmt.Errorf("%s: %w", filepath.Base(file.Path), err)
			}
			if json.Unmarshal(root.JSON(), &document) != nil {
				return file, fmt.Errorf("%s is not a map", filepath.Base(file.Path))
			}
			mergeValues(merged, document)
		}
	}
	data, err := yaml.Marshal(merged)
	return overlay.WithData(data), err
}

func mergeValues(into, from values) {
	for key, value := range from {
		inner, isMap := value.(values)
		if old, wasMap := into[key].(values); isMap && wasMap {
			mergeValues(old, inner)
		} else {
			into[key] = value
		}
	}
}

func isTarball(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz")
}

// extract adds the regular files of an archive. It stops at a limit before it reads the entry that passes it.
func (c *copying) extract(archive source.File) *Fault {
	fail := func(err error) *Fault {
		return &Fault{At: c.entry.Get("from"), Message: "cannot extract " + archive.Name + ": " + err.Error(), Fix: "replace the archive"}
	}
	packed, err := c.from.FS().Open(archive.Name)
	if err != nil {
		return fail(err)
	}
	defer func() { _ = packed.Close() }() // It was only read.
	var fault *Fault
	budget := tarball.Budget{Limits: c.limits, Files: c.files, Bytes: c.bytes}
	err = tarball.Walk(packed, &budget, func(name string, content io.Reader) error {
		if leadsOut(name) {
			return fmt.Errorf("its entry %q leads out of the artifact", name)
		}
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		if fault = c.put(path.Join(c.destination, name), source.File{Path: filepath.Join(archive.Path, name)}.WithData(data)); fault != nil {
			return fs.SkipAll
		}
		return nil
	})
	c.files, c.bytes = budget.Files, budget.Bytes
	if tooLarge, ok := errors.AsType[transform.Diagnostic](err); ok {
		return &Fault{At: c.entry.Get("from"), Limit: []transform.Diagnostic{tooLarge}}
	}
	if err != nil && fault == nil {
		return fail(err)
	}
	return fault
}
