package imagescan

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// PullSecret is the Secret that pods and sources log in to the mirror with. It is safe for concurrent use.
type PullSecret struct {
	Name string
	// mirror has no skip patterns, since a skipped image may be in the mirror.
	mirror   *images.Mirror
	schemaOf func(kube.Type) *schema.Type
}

// NewPullSecret returns nil if the options, which must be valid, name no pull secret or no mirror.
func NewPullSecret(options images.Options, schemaOf func(kube.Type) *schema.Type) *PullSecret {
	if options.PullSecret == "" || !options.HasMirror() {
		return nil
	}
	options.SkipImage = nil
	mirror, _ := images.New(options) // The caller has checked them.
	return &PullSecret{options.PullSecret, mirror, schemaOf}
}

func (p *PullSecret) isInMirror(reference string) bool {
	_, err := p.mirror.Rewrite(reference)
	return errors.Is(err, images.ErrMirrored)
}

// PodSecrets is the field of a pod, and of a ServiceAccount, that lists pull secrets.
const PodSecrets = "imagePullSecrets"

// Login is a field that must name the pull secret, and does not.
type Login struct {
	// Site is the first reference that needs the Secret. Object is the object or the patch that the site is in.
	Site   Site
	Object *yamledit.Node
	// Holder is the mapping that has the field, or is to get it. If it is nil, Why is set.
	// Field is then still set for a patch or an entry of images:, whose target has such a field.
	Holder *yamledit.Node
	Field  string
	// IsList is set if the field holds a list. IsBare is set if a Secret is written there as NAME, and not as {name: NAME}.
	IsList, IsBare bool
	// IsSource is set for the login of a source. If that has moved, the pull secret replaces its own.
	IsSource, HasMoved bool
	// IsEmbeddedPatch is set if Object is the text of a patch in another object.
	IsEmbeddedPatch bool
	Why             *Reason

	// isFollowed is set for an input of a ResourceSet if another login stands for it.
	isFollowed bool
}

// has reports whether the field names a Secret, in the form that it must have.
func (l Login) has(name string) bool {
	entries := []*yamledit.Node{l.Holder.Get(l.Field)}
	if l.IsList {
		entries = entries[0].Items()
	}
	return slices.ContainsFunc(entries, func(entry *yamledit.Node) bool { return entry.Get(l.nameKeys()...).Text() == name })
}

// nameKeys lead from an entry of the field to its name.
func (l Login) nameKeys() []string {
	if l.IsBare {
		return nil
	}
	return []string{"name"}
}

// Entry returns how the field names a Secret.
func (l Login) Entry(name string) *yamledit.Node {
	text := yamledit.Quote(name)
	if !l.IsBare {
		text = `{"name": ` + text + "}"
	}
	entry, _ := yamledit.FromJSON([]byte(text)) // Quote writes JSON.
	return entry
}

// Give writes names into the field. A list gets those that it lacks, at its end.
func (l Login) Give(names ...string) {
	for _, name := range names {
		switch {
		case l.has(name):
		case l.IsList:
			l.Holder.Append(l.Field, l.Entry(name))
		default:
			l.Holder.AddSorted(append([]string{l.Field}, l.nameKeys()...), name)
		}
	}
}

// SecretNames returns the names in a field, in any of its forms.
func SecretNames(field *yamledit.Node) (names []string) {
	for _, n := range append([]*yamledit.Node{field}, field.Items()...) {
		if name := cmp.Or(n.Get("name"), n).Text(); name != "" {
			names = append(names, name)
		}
	}
	return names
}

var (
	mentionsSecret = regexp.MustCompile(`(?i)pull[_-]?secret`)
	secretField    = regexp.MustCompile(`(?i:pullSecrets?(\[\d+\])?|^spec(\.chart\.spec)?\.secretRef)(\.name)?$`)
	secretName     = regexp.MustCompile(`[\w./-]+`)
)

// isToldToProgram reports whether an object names the Secret in a setting that is called like a pull secret, other than a pod's own list.
func (p *PullSecret) isToldToProgram(root *yamledit.Node) bool {
	for n := range root.Scalars() {
		if !strings.Contains(n.Value, p.Name) || !slices.Contains(secretName.FindAllString(n.Value, -1), p.Name) {
			continue
		}
		// An argument follows its flag, and a variable has its name beside it. What this scan has added to a text does not count.
		label := n.Path(root) + n.Original() + n.Parent().Get("name").Text()
		if n.Parent().Is(yamledit.Sequence) && n.Index() > 0 {
			label += n.Parent().Content[n.Index()-1].Value
		}
		if mentionsSecret.MatchString(label) && n.Parent().Parent().Parent().Get("containers") == nil {
			return true
		}
	}
	return false
}

// IsUsedBy reports whether an object names the Secret in a field for a login to a registry. The values of a chart do not count.
func (p *PullSecret) IsUsedBy(root *yamledit.Node) bool {
	for n := range root.Scalars() {
		if n.Value == p.Name && !n.IsKey() {
			// The path of a new node ends at the field that was added.
			if path := n.Path(root); secretField.MatchString(path) && !strings.HasPrefix(path, "spec.values.") {
				return true
			}
		}
	}
	return false
}

// IsMadeBy reports whether an object is the Secret, or one that an operator makes it from, such as an ExternalSecret.
func (p *PullSecret) IsMadeBy(root *yamledit.Node) bool {
	name := cmp.Or(root.Get("spec", "target", "name"), root.Get("spec", "destination", "name"), root.Get("metadata", "name"))
	return strings.HasSuffix(kube.TypeOf(root).Kind, "Secret") && name.Text() == p.Name
}

// IsBuiltIn reports whether a type is of a group with Kubernetes' own workloads.
// kustomize merges their lists of pull secrets with those of a patch, and replaces the lists of any other.
func IsBuiltIn(t kube.Type) bool { return slices.Contains([]string{"", "apps", "batch"}, t.Group()) }

// Inherited returns the other pull secrets that a pod gets from its ServiceAccount, and would lose with a list of its own.
// objectsCalled returns the objects with a name. mayLoseMore is set if the pod's account is not among them, and the pod
// also pulls from outside the mirror.
func (p *PullSecret) Inherited(l Login, objectsCalled func(name string) []*yamledit.Node) (names []string, mayLoseMore bool) {
	pod := l.Holder
	account := cmp.Or(pod.Get("serviceAccountName"), pod.Get("serviceAccount")).Text()
	if l.Field != PodSecrets || len(pod.Get(PodSecrets).Items()) > 0 || account == "" && pod.Get("containers") == nil {
		return nil, false
	}
	mayLoseMore = account != "" && slices.ContainsFunc(slices.Concat(pod.Get("containers").Items(), pod.Get("initContainers").Items()),
		func(container *yamledit.Node) bool { return !p.isInMirror(container.Get("image").Text()) })
	wanted := kube.Ref{Kind: "ServiceAccount", Namespace: kube.RefTo(l.Object).Namespace, Name: cmp.Or(account, "default")}
	for _, object := range objectsCalled(wanted.Name) {
		if wanted.MayBe(kube.RefTo(object)) {
			names, mayLoseMore = append(names, SecretNames(object.Get(PodSecrets))...), false
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == p.Name }), mayLoseMore
}

// HidesAccount is the warning for a pod that may lose pull secrets that Inherited cannot name. FixAccount is its fix.
const (
	HidesAccount = " gets a list of pull secrets, and so loses any that its ServiceAccount has, which an image from outside the mirror may need"
	FixAccount   = "if it does, list them in the pod's imagePullSecrets"
)
