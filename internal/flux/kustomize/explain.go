package kustomize

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// unparsable reports a source that is not YAML, or is past a limit, in the words of the transform.
func (v *view) unparsable(s *input, err error) {
	before := len(v.faults)
	if transformer, newErr := transform.New(transform.Options{Limits: v.Limits}); newErr == nil {
		for _, d := range transformer.Stream(layoutName(s), []byte(s.text)).Diagnostics {
			d.Place = s.place(yamledit.Position{Line: d.Line, Column: d.Column})
			v.faults = append(v.faults, d)
		}
	}
	if len(v.faults) == before {
		v.faults.Syntax(s.place(yamledit.Position{Line: 1, Column: 1}).File, err)
	}
}

// layoutName is a name by which the transform reads a source as YAML, and as a kustomization if it is one.
func layoutName(s *input) string {
	if s.isKustomization {
		return layout.KustomizationNames()[0]
	}
	return "source.yaml"
}

// explain turns an error of kustomize, which has no position, into faults that have one.
func (v *view) explain(ctx context.Context, err error, fallback transform.Place) {
	if ctx.Err() != nil {
		v.faults.Interrupted(ctx)
	}
	if !v.faults.Failed() {
		v.checkSources()
	}
	if v.faults.Failed() || strings.Contains(err.Error(), "json: unsupported type") && v.checkKeys() {
		return
	}

	message := v.shorten(err.Error())
	place := fallback
	if v.kustomization != nil {
		place = v.kustomization.place(yamledit.Position{Line: 1, Column: 1})
	}
	if culprit, ok := v.mentioned(message); ok {
		place = culprit.input.placeOf(culprit.node)
	}
	v.faults.Error(place, rules.Kustomize, "kustomize: "+v.secrets().Redact(message), "")
}

// checkSources finds the broken files among those that were read or named.
func (v *view) checkSources() {
	for _, path := range slices.Sorted(maps.Keys(v.roles)) {
		s, err := v.input(path, &v.faults)
		if role := v.roles[path]; err != nil || role.IsGeneratorInput() {
			continue
		}
		v.prepare(s)
		if v.roles[path] != layout.Resource || v.copied > s.limits.Nodes {
			continue
		}
		for _, root := range s.documents() {
			for _, object := range kube.Objects(root) {
				if object.Get("kind").Text() == "" || object.Get("metadata", "name").Text() == "" {
					v.faults.Error(s.place(object.Position()), rules.Kustomize, "this is not a Kubernetes object: it needs kind and metadata.name",
						"add them; or, if it is no manifest, move it away or list it in .sourceignore")
				}
			}
		}
	}
	for _, s := range v.inputs {
		if !s.isYAML || v.copied > s.limits.Nodes {
			continue
		}
		if _, err := s.edit(new(0), func(*yamledit.Node) {}); err != nil {
			v.unparsable(s, err)
		}
	}
}

// checkKeys reports each key that is not a string, which JSON cannot have, and whether there is one.
func (v *view) checkKeys() bool {
	for _, s := range v.inputs {
		for _, root := range s.documents() {
			for n := range root.Scalars() {
				read := yamledit.Read(n.Value)
				// To kustomize, words such as "on" are strings.
				if n.IsKey() && n.Style == yamledit.Plain && read.Type != yamledit.String && (read.Type != yamledit.Bool || strings.EqualFold(n.Value, read.Canonical)) {
					v.faults.Error(s.placeOf(n), rules.Kustomize, "kustomize fails on a key that is not a string", "put it in quotes")
				}
			}
		}
	}
	return v.faults.Failed()
}

var (
	// kustomize names each level of bases that it went through, and what else it tried on each.
	wrapping     = regexp.MustCompile(`(?s)^.*(?:recursed accumulation of path '[^']*': |accumulating (?:resources|components): )(?:accumulateDirectory: "?)?`)
	otherAttempt = regexp.MustCompile(`accumulation err='(accumulating resources from '[^']*': file does not exist': )?|': must build at directory.*`)
	// It also quotes whole objects, patches and literals, which may be secret.
	dump = regexp.MustCompile(`(?s)with config: \x60.*\x60|literal sources \[.*\]|invalid literal source [^,]*|\[patch: ".*"\]|\[\{.*\}\]|map\[.*\]|\x60[^\x60]*\x60|node contents:.*|\n.*`)
)

func (v *view) shorten(message string) string {
	message = otherAttempt.ReplaceAllString(wrapping.ReplaceAllString(message, ""), "")
	message = dump.ReplaceAllStringFunc(message, func(quoted string) string {
		if what, _, ok := strings.Cut(quoted, "literal source"); ok {
			return what + "literal"
		}
		return "…"
	})
	root := v.path(".")
	return strings.ReplaceAll(message, root+string(filepath.Separator), strings.TrimPrefix(v.name(root)+"/", "./"))
}

// namingKeys hold what kustomize's messages quote.
var namingKeys = []string{"name", "path", "from", "fieldPath", "fieldPaths", "resources", "components", "bases", "patchesStrategicMerge"}

// mentioned returns the longest name or path of the sources that a message
// quotes. Of equals it takes the last, since overlays are read after their bases.
func (v *view) mentioned(message string) (best origin, found bool) {
	for _, s := range v.inputs {
		for value, origins := range s.index() {
			if len(value) < 2 || !strings.Contains(message, value) {
				continue
			}
			for _, o := range origins {
				isNamed := slices.Contains(namingKeys, cmp.Or(o.node.Key(), o.node.Parent().Key()).Text()) && !o.node.IsKey()
				isUnknownField := o.node.IsKey() && strings.Contains(message, `unknown field "`+value+`"`)
				if (isNamed || isUnknownField) && (!found || better(o, best)) {
					best, found = o, true
				}
			}
		}
	}
	return best, found
}

func better(a, b origin) bool {
	if len(a.node.Value) != len(b.node.Value) {
		return len(a.node.Value) > len(b.node.Value)
	}
	return a.input != b.input || a.node.Position().Line > b.node.Position().Line
}

// secrets returns what no message may quote: the caller's secrets, and all that this build puts into a Secret.
func (v *view) secrets() secret.Values {
	values := v.request.Secrets.Clone()
	addEntry := func(entry string) {
		key, value, isPair := strings.Cut(entry, "=")
		values.Add(value)
		if !isPair {
			values.Add(key)
		}
	}
	for path, s := range v.read {
		if v.roles[path] == layout.SecretInput {
			for line := range strings.Lines(s.text) {
				values.Add(line)
				addEntry(line)
			}
		}
	}
	for _, s := range v.inputs {
		for _, origins := range s.index() {
			for _, o := range origins {
				switch n := o.node; {
				case n.IsKey():
				case isBelow(n, "secretGenerator") && isBelow(n, "literals"):
					addEntry(n.Value)
				case n.Root().Get("kind").Text() == "Secret" && (isBelow(n, "data") || isBelow(n, "stringData")):
					values.Add(n.Value)
				}
			}
		}
	}
	return values
}

func isBelow(n *yamledit.Node, key string) bool {
	return n != nil && (n.Key().Text() == key || isBelow(n.Parent(), key))
}
