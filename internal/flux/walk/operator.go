package walk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/generate"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Annotations by which a ResourceSet drops an object, and fills it from another.
const (
	reconcileAnnotation = kube.OperatorGroup + "/reconcile"
	copyFromAnnotation  = kube.OperatorGroup + "/copyFrom"
)

// made is an object that a template has made.
type made struct{ node, template *yamledit.Node }

// makeResourceSet does what Flux Operator does with a ResourceSet.
func (v *view) makeResourceSet(ctx context.Context) {
	providers, ok := v.providers()
	if !ok {
		return
	}
	if at := v.computesWithUnknown(providers); at != nil {
		v.skip(at, "its template computes with something that is encrypted or not in Git", "pass the variable's value")
		return
	}
	objects, ok := v.expand(ctx, providers, 1)
	if ok && usesID.Match(v.Object.Spec().JSON()) {
		ok = v.markIDs(ctx, providers, objects)
	}
	if !ok {
		return
	}
	siblings := map[kube.Ref]*yamledit.Node{}
	for _, m := range slices.Backward(objects) {
		siblings[refTo(m.node)] = m.node
	}
	for _, m := range objects {
		addCommonMetadata(m.node, v.Object.Spec("commonMetadata"))
		v.Made.Data = append(v.Made.Data, "---\n"+yamledit.Formatter{}.Format(m.node)...)
		if ref := refTo(m.node); matters(ref) {
			v.promises = append(v.promises, v.here(ref))
			v.giveMade(m, siblings)
		}
	}
	v.Made.Objects, v.Made.Secret = len(objects), v.isSecret
	v.waits()
}

// expand runs the templates, and returns each object once. It returns false after adding a fault.
func (v *view) expand(ctx context.Context, providers []generate.Provider, seed int) (objects []made, ok bool) {
	set, limits := v.Object, v.walk.options.Limits.WithDefaults()
	inputs, inputFault := generate.Inputs(set.Spec(), providers, seed)
	templates, texts, templateFault := generate.TemplatesOf(set.Spec())
	if v.report(cmp.Or(inputFault, templateFault)) {
		return nil, false
	}
	execution := generate.Execution{Templates: texts, Inputs: inputs, MaxBytes: limits.OutputBytes, Seed: seed}
	result, err := generate.Templates.Call(ctx, v.walk.Builder.Workers, fault.WorkerLimits(limits), execution)
	switch {
	case v.Faults.Killed(set.Place(), "the template of "+phrase(set.Ref()), err, limits):
	case err != nil:
		v.report(&generate.Fault{Message: "cannot run the templates: " + err.Error()})
	case result.IsTooLarge:
		v.Faults.PastLimit(set.Place(templates[result.Failed]), "the templates make too much", "outputBytes", limits.OutputBytes)
	case result.Error != "":
		at := templates[result.Failed]
		v.report(&generate.Fault{At: at, Message: "the template fails: " + result.Error, Fix: "correct it; it has Go's syntax between << and >>, and no access to the environment"})
		if at.Kind == yamledit.Scalar {
			v.Faults.Last().Line += max(0, result.Line-1)
		}
	default:
		return v.parseMade(result.Texts, templates)
	}
	return nil, false
}

func (v *view) parseMade(texts []string, templates []*yamledit.Node) (objects []made, ok bool) {
	seen, limit := map[kube.Ref]bool{}, v.walk.options.Limits.WithDefaults().Nodes
	// Of two objects with one name, that of the earlier template counts.
	for first, template := range templates {
		for i := first; i < len(texts); i += len(templates) {
			for root, err := range yamledit.ParseAll(texts[i], tree.DocumentLimits(v.walk.options.Limits)) {
				ref := kube.RefTo(root)
				if err == nil && (!kube.TypeOf(root).Complete() || ref.Name == "") {
					err = errors.New("it lacks apiVersion, kind or metadata.name")
				}
				if err != nil {
					return nil, !v.report(&generate.Fault{At: template, Message: "what the template makes is no object: " + err.Error(), Fix: "check its indentation, and quote text with `| quote`"})
				}
				if v.walk.madeNodes.Add(int64(len(slices.Collect(root.Scalars())))) > int64(limit) {
					v.Faults.PastLimit(v.Object.Place(template), "the templates of this run make too much", "nodes", limit)
					return nil, false
				}
				if !seen[ref] && root.Get("metadata", "annotations", reconcileAnnotation).Text() != kube.Disabled {
					seen[ref], objects = true, append(objects, made{root, template})
				}
			}
		}
	}
	return objects, true
}

func (v *view) giveMade(m made, siblings map[kube.Ref]*yamledit.Node) {
	set := v.Object
	o := &Object{Node: m.node.Snapshot(), isPending: set.isPending || v.isPending}
	o.locate = func(n *yamledit.Node) transform.Place {
		written, _ := m.template.Follow(n.Steps())
		return set.locate(written)
	}
	if v.isSecret { // A template may have made anything of it.
		o.isSecret = func(*yamledit.Node) bool { return true }
	}
	namespace, name, isCopy := strings.Cut(o.Node.Get("metadata", "annotations", copyFromAnnotation).Text(), "/")
	if isCopy {
		ref := kube.Ref{Kind: o.Node.Get("kind").Text(), Namespace: namespace, Name: name}
		o.key = v.here(refTo(o.Node))
		if sibling := siblings[ref]; sibling != nil {
			o.Node = sibling.Snapshot()
		} else if original := v.need(v.here(ref)); original != nil {
			o.Node, o.locate, o.isSecret, o.isPending = original.Node, original.locate, original.isSecret, original.isPending
		} else {
			return // Its data is not in Git either.
		}
	}
	v.give(o)
}

// providers returns a ResourceSet's inputs. It returns false if the task is to wait, or if they are not in Git.
func (v *view) providers() (providers []generate.Provider, ok bool) {
	set := v.Object
	if inline := set.Spec("inputs").Items(); inline != nil {
		providers = append(providers, generate.Provider{Ref: set.Ref(), Sets: inline})
	}
	v.isSecret = set.holdsSecret(set.Spec())
	for _, entry := range set.Spec("inputsFrom").Items() {
		found := v.providersFor(entry)
		if v.waits() {
			return nil, false
		}
		if len(found) == 0 {
			v.skip(entry, "no ResourceSetInputProvider that it takes inputs from is in Git", "pass it as the cluster has it, with %s", advice.Option("objects", "FILE"))
			return nil, false
		}
		for _, o := range found {
			p := generate.Provider{Ref: o.Ref(), Sets: o.Node.Get("status", "exportedInputs").Items()}
			switch kind := o.Spec("type").Text(); {
			case slices.ContainsFunc(providers, func(other generate.Provider) bool { return other.Ref == p.Ref }):
				continue
			case kind == "Static":
				p.Sets = []*yamledit.Node{o.Spec("defaultValues")}
			case o.Node.Get("status").IsNull():
				v.skip(entry, fmt.Sprintf("the inputs of %s come from outside Git (%s)", phrase(o.Ref()), kind),
					"pass the provider with its status, from kubectl get -o yaml, with %s", advice.Option("objects", "FILE"))
				return nil, false
			}
			v.isSecret, v.isPending = v.isSecret || o.holdsSecret(o.Spec()), v.isPending || o.isPending
			providers = append(providers, p)
		}
	}
	return providers, true
}

// providersFor returns the providers that an entry of inputsFrom names or selects. One that was saved from a cluster has its status.
func (v *view) providersFor(entry *yamledit.Node) []*Object {
	namespace, byName := v.Object.key.Namespace, map[string]*Object{}
	if name := entry.Get("name").Text(); name != "" {
		byName[name] = v.need(v.here(named(providerKind, namespace, name)))
	} else {
		for _, o := range v.list(v.here(named(providerKind, namespace, ""))) {
			byName[o.key.Name] = o
		}
	}
	for _, node := range v.walk.Saved.Nodes() {
		ref := refTo(node)
		_, isAsked := byName[ref.Name]
		if ref == named(providerKind, namespace, ref.Name) && (isAsked || entry.Get("name") == nil) && (byName[ref.Name] == nil || byName[ref.Name].Spec("type").Text() != "Static") {
			byName[ref.Name] = &Object{Node: node, key: v.here(ref)}
		}
	}
	var found []*Object
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if o := byName[name]; o != nil && generate.Selects(entry.Get("selector"), o.Node.Get("metadata", "labels")) {
			found = append(found, o)
		}
	}
	return found
}

var usesID = regexp.MustCompile(`\b(id|randInt)\b`)

var (
	templateAction = regexp.MustCompile(`(?s)<<(.*?)>>`)
	plainAction    = regexp.MustCompile(`^-?\s*inputs(\.\w+)+\s*(\|\s*quote\s*)?-?$`)
	allInputs      = regexp.MustCompile(`\binputs([^.]|$)`)
)

// computesWithUnknown returns a template that does more with an unknown value than to print it, or nil.
func (v *view) computesWithUnknown(providers []generate.Provider) *yamledit.Node {
	holder := Object{isPending: v.Object.isPending || v.isPending}
	isUnknown := func(n *yamledit.Node) bool {
		_, known := holder.settle(n.Value)
		return !known
	}
	names := keysAbove(providers, isUnknown)
	templates, _, _ := generate.TemplatesOf(v.Object.Spec()) // Expanding reports its fault.
	for _, template := range templates {
		for n := range template.Scalars() {
			if strings.HasPrefix(n.Value, "ENC[") && (n == template || n.Parent() == template) {
				return template
			}
			for _, match := range templateAction.FindAllStringSubmatch(n.Value, -1) {
				usesOne := slices.ContainsFunc(variableName.FindAllString(match[1], -1), func(word string) bool { return slices.Contains(names, word) })
				if isUnknown(&yamledit.Node{Value: match[1]}) || names != nil && allInputs.MatchString(match[1]) || usesOne && !plainAction.MatchString(match[1]) {
					return template
				}
			}
		}
	}
	return nil
}

// keysAbove returns the keys on the way to each unknown input.
func keysAbove(providers []generate.Provider, isUnknown func(*yamledit.Node) bool) (names []string) {
	for _, p := range providers {
		for _, set := range p.Sets {
			for n := range set.Scalars() {
				for above := n; above != set && isUnknown(n); above = above.Parent() {
					names = append(names, above.Key().Text())
				}
			}
		}
	}
	return names
}

// markIDs expands the set with other ids, and marks as unknown each value that changes with them.
func (v *view) markIDs(ctx context.Context, providers []generate.Provider, objects []made) bool {
	others, ok := v.expand(ctx, providers, 2)
	isAlike := func(a, b made) bool {
		ours, theirs := slices.Collect(a.node.Scalars()), slices.Collect(b.node.Scalars())
		for i, n := range ours[:min(len(ours), len(theirs))] {
			if n.Value != theirs[i].Value {
				n.SetString(unknownMark + n.Value)
			}
		}
		return len(ours) == len(theirs)
	}
	if ok && !slices.EqualFunc(objects, others, isAlike) {
		v.skip(nil, "what it makes depends on inputs.id, which only the operator knows", "")
		return false
	}
	return ok
}

// makeInstance gives the source and the Kustomization that Flux Operator makes for a FluxInstance.
func (v *view) makeInstance(ctx context.Context) {
	if v.Object.Spec("sync").IsNull() {
		return
	}
	instance := v.settled("sync")
	if instance == nil {
		return
	}
	v.Object = instance
	for _, o := range v.syncObjects(ctx, instance) {
		v.give(o)
	}
}

func (v *view) syncObjects(ctx context.Context, instance *Object) (objects []*Object) {
	files, place := source.Empty(), instance.Place(instance.Spec("sync"))
	err := files.Add("sync.yaml", source.File{Path: place.File}.WithData([]byte(generate.Sync(instance.Spec(), instance.key.Namespace))))
	patches, jsonErr := yamledit.FromJSON(generate.SyncPatches(instance.Spec()))
	if err = cmp.Or(err, jsonErr); err != nil {
		v.Faults.Error(place, rules.Generator, err.Error(), "")
		return nil
	}
	atPatches := func(*yamledit.Node) transform.Place { return instance.Place(instance.Spec("kustomize", "patches")) }
	built, faults := v.walk.Builder.Build(ctx, kustomize.Request{Source: files, Dir: ".", Flux: &kustomize.Flux{Object: patches, Locate: atPatches}, Secrets: v.Secrets})
	for _, d := range faults {
		d.Place, d.Source = atPatches(nil), ""
		v.Faults = append(v.Faults, d)
	}
	for i := 0; built != nil && i < len(built.Objects); i++ {
		o := &Object{Node: built.Objects[i], key: instance.key.beside(refTo(built.Objects[i])), isPending: instance.isPending}
		o.locate = func(n *yamledit.Node) transform.Place {
			return instance.locate(cmp.Or(instance.Spec("sync", n.Key().Text()), instance.Spec("sync")))
		}
		if instance.holdsSecret(instance.Spec()) {
			o.isSecret = func(n *yamledit.Node) bool { return v.Secrets.In(n.Value) }
		}
		objects = append(objects, o)
	}
	return objects
}
