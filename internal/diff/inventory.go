package diff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// key identifies an object across revisions.
type key struct {
	target, cluster string
	ref             kube.Ref
}

// object is an object as one owner applies it. Several owners may apply the same one.
type object struct {
	key
	owner *Owner
	node  *yamledit.Node
	// isChartCRD is set if it comes from Owner.CRDs.
	isChartCRD bool
}

// inventory is a side, parsed.
type inventory struct {
	// other is the side that it is compared with.
	other   *inventory
	owners  []*Owner
	objects []*object
	ownerOf map[key]*Owner // by Owner.id
	byKey   map[key][]*object
	// failed has the targets with a folder that is unseen. Any owner may lie below that.
	failed map[string]bool
	// generators are those that were followed.
	generators []*Owner
	// pinnedFor has the release that each pinned copy of a source was added for.
	pinnedFor map[key]key
}

func newInventory(side Side, parsed parser) *inventory {
	in := &inventory{ownerOf: map[key]*Owner{}, byKey: map[key][]*object{}, failed: map[string]bool{}, pinnedFor: map[key]key{}}
	for _, owner := range side.Owners {
		in.owners, in.ownerOf[owner.id()] = append(in.owners, &owner), &owner
		objects := slices.Concat(parsed.parse(&owner, owner.CRDs, true), parsed.parse(&owner, owner.Objects, false))
		if owner.Unseen != "" {
			in.failed[owner.Target] = in.failed[owner.Target] || owner.Ref.Kind == ""
			continue
		}
		if owner.PinnedSource != "" {
			in.pinnedFor[key{owner.Target, owner.Home, kube.RefTo(yamledit.FirstRoot(owner.PinnedSource)).Key()}] = owner.id()
		}
		if owner.isGenerator() {
			in.generators = append(in.generators, &owner)
		}
		for _, o := range objects {
			// Of an object that an owner has twice, the cluster holds the last.
			earlier := slices.IndexFunc(in.byKey[o.key], func(other *object) bool { return other.owner == o.owner })
			if earlier >= 0 {
				*in.byKey[o.key][earlier] = *o
				continue
			}
			in.objects, in.byKey[o.key] = append(in.objects, o), append(in.byKey[o.key], o)
		}
	}
	return in
}

// parser has the objects of each stream. The sides share the trees of what has not changed, which then need no comparison.
type parser map[string][]*yamledit.Node

// parse marks the owner as unseen if the stream is not YAML, so that what was not read does not count as removed.
func (p parser) parse(owner *Owner, stream string, isChartCRD bool) (objects []*object) {
	nodes, isKnown := p[stream]
	if !isKnown {
		for root, err := range yamledit.ParseAll(stream, yamledit.DefaultLimits()) {
			if err != nil {
				owner.Unseen = cmp.Or(owner.Unseen, "its objects are not valid YAML, or pass a limit")
				return nil
			}
			nodes = append(nodes, kube.Objects(root)...)
		}
		p[stream] = nodes
	}
	for _, node := range nodes {
		if t := kube.TypeOf(node); t.Complete() && !t.IsKustomizeFile() {
			objects = append(objects, &object{owner.keyOf(kube.RefTo(node)), owner, node, isChartCRD})
		}
	}
	return objects
}

// keyOf gives an object the namespace that it has in the cluster.
func (o *Owner) keyOf(ref kube.Ref) key {
	ref = ref.Key().In(o.Namespace)
	if isClusterScoped(ref) {
		ref.Namespace = ""
	}
	return key{o.Target, o.Cluster, ref}
}

// clusterScoped matches the common built-in kinds that have no namespace.
var clusterScoped = regexp.MustCompile(`^(Namespace|Node|PersistentVolume|CustomResourceDefinition|APIService|CSIDriver|FlowSchema|` +
	`ClusterRole(Binding)?|.+Class|(.+Webhook|PriorityLevel)Configuration|.+AdmissionPolicy(Binding)?)$`)

// isClusterScoped knows the common built-in kinds, and two custom ones that many charts hold.
func isClusterScoped(ref kube.Ref) bool {
	if ref.Group != "" && !strings.HasSuffix(ref.Group, ".k8s.io") {
		return ref.Kind == "ClusterIssuer" || ref.Kind == "ClusterSecretStore"
	}
	return clusterScoped.MatchString(ref.Kind)
}

// lacks reports whether this side may have objects of the other side's owner that it does not list:
// the owner is unseen here, or it is missing below an owner that is unseen.
func (in *inventory) lacks(owner *Owner) bool {
	visited := map[*Owner]bool{}
	for queue := []*Owner{owner}; len(queue) > 0; queue = queue[1:] {
		id := queue[0].id()
		switch here := in.ownerOf[id]; {
		case visited[queue[0]]:
		case here != nil && here.Unseen != "":
			return true
		case here != nil:
		case in.failed[id.target]:
			return true
		case len(in.byKey[id]) > 0: // Its object is here, and was not followed.
			return true
		case len(in.other.byKey[id]) == 0: // No listed object makes it, so any generator may.
			if in.lacksGenerator(id.target) {
				return true
			}
		default:
			visited[queue[0]] = true
			for _, definition := range in.other.byKey[id] {
				queue = append(queue, definition.owner)
			}
		}
	}
	return false
}

// lacksGenerator reports whether a generator is unseen on this side only.
func (in *inventory) lacksGenerator(target string) bool {
	return slices.ContainsFunc(in.other.generators, func(theirs *Owner) bool {
		ours := in.ownerOf[theirs.id()]
		return theirs.Target == target && ours != nil && ours.Unseen != ""
	})
}
