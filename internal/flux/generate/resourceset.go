package generate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// maxSets is Flux Operator's bound on the sets of inputs that Permute makes.
const maxSets = 10_000

// Provider is a ResourceSet or a ResourceSetInputProvider, with the sets of inputs that it gives.
type Provider struct {
	Ref  kube.Ref
	Sets []*yamledit.Node
}

type inputSet map[string]json.RawMessage

func (s inputSet) encode() []byte {
	encoded, _ := json.Marshal(s) // Its values are JSON already.
	return encoded
}

// sets returns a provider's inputs with the fields that the operator adds.
func (p Provider) sets(newID func() string) (sets []inputSet) {
	about := fmt.Sprintf(`{"apiVersion": "%s/v1", "kind": %s, "name": %s, "namespace": %s}`,
		kube.OperatorGroup, yamledit.Quote(p.Ref.Kind), yamledit.Quote(p.Ref.Name), yamledit.Quote(p.Ref.Namespace))
	for _, written := range p.Sets {
		set := inputSet{"id": []byte(newID())}
		for name, value := range written.Entries() {
			set[name.Value] = value.JSON()
		}
		set["provider"] = []byte(about)
		sets = append(sets, set)
	}
	return sets
}

var notInIdentifier = regexp.MustCompile(`[^a-z0-9]+`)

// Inputs combines the inputs of a ResourceSet's providers as its spec says. The
// operator's ids cannot be known, so they are made up, and differ for each seed.
func Inputs(spec *yamledit.Node, providers []Provider, seed int) ([][]byte, *Fault) {
	count := 0
	newID := func() string {
		count++
		return fmt.Sprintf(`"%d%08d%[1]d"`, seed, count)
	}
	var all []inputSet
	switch strategy := spec.Get("inputStrategy"); strategy.Get("name").Text() {
	case "", "Flatten":
		for _, p := range providers {
			all = append(all, p.sets(newID)...)
		}
	case "Permute":
		all = permute(providers, strategy.Get("includeEmptyProviders").Text() == "true", newID)
		if len(all) > maxSets {
			return nil, &Fault{At: strategy, Message: fmt.Sprintf("the inputs have more than %d permutations, which the operator refuses", maxSets), Fix: "split the ResourceSet"}
		}
	default:
		return nil, &Fault{At: strategy, Message: "the strategy is not known", Fix: "use Flatten or Permute"}
	}
	if len(providers) == 0 && spec.Get("inputsFrom").Items() == nil {
		all = []inputSet{{}} // Without any inputs, the resources are made once.
	}
	encoded := make([][]byte, len(all))
	for i, set := range all {
		encoded[i] = set.encode()
	}
	return encoded, nil
}

// permute puts each provider's inputs under its name. It stops once it has more than maxSets.
func permute(providers []Provider, includesEmpty bool, newID func() string) (product []inputSet) {
	for _, p := range providers {
		if len(p.Sets) == 0 && includesEmpty {
			return nil
		}
		if len(p.Sets) == 0 {
			continue
		}
		name, sets, before := strings.Trim(notInIdentifier.ReplaceAllString(strings.ToLower(p.Ref.Name), "_"), "_"), p.sets(newID), product
		if before == nil {
			before = []inputSet{{}}
		}
		product = nil
		for _, partial := range before {
			for _, set := range sets {
				combined := maps.Clone(partial)
				combined[name], combined["id"] = set.encode(), []byte(newID())
				product = append(product, combined)
			}
			if len(product) > maxSets {
				return product
			}
		}
	}
	return product
}

// TemplatesOf returns the nodes of a ResourceSet's spec that make objects, and the text of each.
func TemplatesOf(spec *yamledit.Node) (nodes []*yamledit.Node, texts []string, fault *Fault) {
	for _, holder := range append([]*yamledit.Node{spec}, spec.Get("steps").Items()...) {
		for _, resource := range holder.Get("resources").Items() {
			// The operator gets these as JSON, so the author's quotes and indentation do not count.
			text, err := yaml.JSONToYAML(resource.JSON())
			if err != nil {
				return nil, nil, faultAt(resource, err)
			}
			nodes, texts = append(nodes, resource), append(texts, string(text))
		}
		if text := holder.Get("resourcesTemplate"); text.Text() != "" {
			nodes, texts = append(nodes, text), append(texts, text.Value)
		}
	}
	return nodes, texts, nil
}

// Selects reports whether a label selector, which may be nil, matches labels.
func Selects(selector, labels *yamledit.Node) bool {
	for name, value := range selector.Get("matchLabels").Entries() {
		if label := labels.Get(name.Value); label == nil || label.Text() != value.Text() {
			return false
		}
	}
	return !slices.ContainsFunc(selector.Get("matchExpressions").Items(), func(expression *yamledit.Node) bool {
		label := labels.Get(expression.Get("key").Text())
		isIn := label != nil && slices.ContainsFunc(expression.Get("values").Items(), func(value *yamledit.Node) bool { return value.Text() == label.Text() })
		return !map[string]bool{"In": isIn, "NotIn": !isIn, "Exists": label != nil, "DoesNotExist": label == nil}[expression.Get("operator").Text()]
	})
}

// Sync returns, as YAML, the source and the Kustomization that a FluxInstance in a namespace makes.
func Sync(spec *yamledit.Node, namespace string) string {
	field := func(name, fallback string) string {
		return yamledit.Quote(cmp.Or(spec.Get("sync", name).Text(), fallback))
	}
	metadata := fmt.Sprintf("metadata: {name: %s, namespace: %s}", field("name", namespace), yamledit.Quote(namespace))
	origin := fmt.Sprintf("url: %s, ref: {name: %s}", field("url", ""), field("ref", ""))
	switch spec.Get("sync", "kind").Text() {
	case "OCIRepository":
		origin = fmt.Sprintf("url: %s, ref: {tag: %s}", field("url", ""), field("ref", ""))
	case "Bucket":
		origin = fmt.Sprintf("endpoint: %s, bucketName: %s", field("url", ""), field("ref", ""))
	}
	return fmt.Sprintf(`apiVersion: source.toolkit.fluxcd.io/v1
kind: %[1]s
%[2]s
spec: {interval: %[3]s, %[4]s}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
%[2]s
spec: {interval: 10m, prune: true, path: %[5]s, sourceRef: {kind: %[1]s, name: %[6]s}}
`, field("kind", "GitRepository"), metadata, field("interval", "1m"), origin, field("path", "./"), field("name", namespace))
}

// SyncPatches returns, as the JSON of a Flux Kustomization, the patches of a FluxInstance that can concern
// those two objects. The others are for Flux's own controllers, and would fail without them.
func SyncPatches(spec *yamledit.Node) []byte {
	var patches []string
	for _, patch := range spec.Get("kustomize", "patches").Items() {
		isForSync := slices.ContainsFunc(yamledit.Roots(patch.Get("patch").Text(), yamledit.DefaultLimits()), func(root *yamledit.Node) bool {
			return kube.TypeOf(root).IsFluxKustomization() || root.Get("kind").Text() == cmp.Or(spec.Get("sync", "kind").Text(), "GitRepository")
		})
		if isForSync || patch.Get("target") != nil {
			patches = append(patches, string(patch.JSON()))
		}
	}
	return []byte(`{"spec": {"patches": [` + strings.Join(patches, ",") + "]}}")
}
