package fetch

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// index is the index.yaml of a Helm repository. It may have tens of megabytes, so only the chart that is asked for is
// parsed, where the text has the usual shape.
type index struct {
	site *site
	text string
	// blocks has the lines of each chart.
	blocks map[string]string
	whole  func() (map[string][]indexEntry, error)
}

// indexEntry is one version of a chart. Its keys, in YAML and in JSON, are the names of the fields in lower case.
type indexEntry struct {
	Version, Digest, Created string
	URLs                     []string
}

func newIndex(site *site, text string) *index {
	return &index{site, text, splitIndex(text), sync.OnceValues(func() (map[string][]indexEntry, error) { return parseIndex(text) })}
}

func parseIndex(text string) (map[string][]indexEntry, error) {
	var whole struct {
		APIVersion string `yaml:"apiVersion"`
		Entries    map[string][]indexEntry
	}
	parsed := json.Unmarshal([]byte(text), &whole) == nil || yaml.Unmarshal([]byte(text), &whole) == nil
	if !parsed || whole.APIVersion == "" && whole.Entries == nil {
		return nil, network.Errorf(network.Invalid, "its index.yaml is not an index of charts")
	}
	return whole.Entries, nil
}

// splitIndex cuts the map under entries at the lines that are indented as its first key is.
func splitIndex(text string) map[string]string {
	blocks := map[string]string{}
	inside, indent, name, start, end := false, 0, "", 0, 0
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " ")
		depth := len(line) - len(content)
		content = strings.TrimSpace(content)
		end += len(line)
		switch {
		case !inside:
			inside = depth == 0 && content == "entries:"
		case content == "" || content[0] == '#':
		case depth == 0:
			return blocks
		case indent == 0 || depth == indent && content[0] != '-':
			indent, name, start = depth, strings.Trim(strings.TrimSuffix(content, ":"), `"'`), end-len(line)
		default:
			blocks[name] = text[start:end]
		}
	}
	return blocks
}

func (i *index) versions(name string) ([]indexEntry, error) {
	var block map[string][]indexEntry
	if yaml.Unmarshal([]byte(i.blocks[name]), &block) == nil && len(block[name]) > 0 {
		return block[name], nil
	}
	if len(i.blocks) > 0 && !mayBeKey(i.text, name) {
		return nil, nil
	}
	whole, err := i.whole()
	return whole[name], err
}

// mayBeKey reports whether name stands anywhere in a YAML text as a key would. It costs far less than parsing the text.
func mayBeKey(text, name string) bool {
	key, err := regexp.Compile(regexp.QuoteMeta(name) + `["']?\s*:\W`)
	return err != nil || slices.ContainsFunc(key.FindAllStringIndex(text, -1), func(at []int) bool {
		return at[0] == 0 || strings.ContainsAny(text[at[0]-1:at[0]], " \t\n\"'{,")
	})
}

// choose takes the version that is spelled as asked, else the highest in the range, and of equals the newest.
func (i *index) choose(name, version string) (indexEntry, error) {
	entries, err := i.versions(name)
	if err != nil {
		return indexEntry{}, err
	}
	if len(entries) == 0 {
		return indexEntry{}, network.Errorf(network.NotFound, "the index has no such chart")
	}
	exact := slices.IndexFunc(entries, func(e indexEntry) bool { return version != "" && e.Version == version })
	if exact >= 0 {
		return entries[exact], nil
	}
	best, err := highest(entries, version, func(e indexEntry) string { return e.Version })
	if err != nil {
		return indexEntry{}, err
	}
	return slices.MaxFunc(best, func(a, b indexEntry) int { return a.created().Compare(b.created()) }), nil
}

func (e indexEntry) created() time.Time {
	created, _ := time.Parse(time.RFC3339, e.Created)
	return created
}

// digest returns the entry's digest as sha256:…, or "" if it has none.
func (e indexEntry) digest() string {
	if e.Digest == "" {
		return ""
	}
	return "sha256:" + strings.TrimPrefix(strings.ToLower(e.Digest), "sha256:")
}

// verify fails if the entry has a digest, and the archive at path has another.
func (e indexEntry) verify(path string) error {
	got, err := cache.HashFile(path)
	if want := e.digest(); err == nil && want != "" && got != want {
		return network.Errorf(network.WrongDigest, "the archive of version %q is %s, and the index says %q", e.Version, got, want)
	}
	return err
}
