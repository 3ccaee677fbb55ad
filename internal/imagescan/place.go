package imagescan

import (
	"strings"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// place is what the walk knows of where a node stands.
type place struct {
	object *object
	// keys lead from the object to the node, without list indexes. Siblings share the array, so a place must not be kept.
	keys []string
	// label is what the value is called: its key, its flag, or the name beside it.
	label string
	// siblings is the mapping that holds the value, if there is one.
	siblings *yamledit.Node
	// list is the nearest list around the value, unless that is long.
	list    *yamledit.Node
	promise promise
	// left is set if nothing here may be rewritten.
	left *Reason

	inHelmValues bool
	// globalRegistry is what Helm values give to images that name none.
	globalRegistry string
	// hub is the nearest hub that is mirrored, and hubTag and hubVariant make the tag of the names below it.
	hub, hubTag, hubVariant string
	// depth counts the strings that this YAML is embedded in.
	depth int
}

const maxSiblings = 200

var (
	containerKeys = setOf("container sidecars sidecar steps stepTemplate script containerDisk")
	// containerFields stand beside the image of a container, and of nothing else.
	containerFields = setOf("imagePullPolicy command args script volumeMounts workingDir")
	settingKeys     = setOf("env extraEnv extraEnvs extraEnvVars envVars args extraArgs command params parameters arguments")
	pushKeys        = setOf("output outputs destination push")
	policyKeys      = setOf("match exclude validate pattern anyPattern deny conditions preconditions verifyImages")
	// silentKeys hold prose, examples or labels.
	silentKeys = setOf("description summary message example examples enum labels matchLabels matchExpressions selector " +
		"nodeSelector tolerations taints x-kubernetes-validations _example")
)

// parentKey returns the key of the mapping or list that holds the value.
func (p place) parentKey() string {
	if len(p.keys) < 2 {
		return ""
	}
	return p.keys[len(p.keys)-2]
}

func (p place) key() string {
	if len(p.keys) == 0 {
		return ""
	}
	return p.keys[len(p.keys)-1]
}

// enter returns the place of a mapping's value.
func (p place) enter(key string, siblings *yamledit.Node) place {
	// The keys of a large map are unrelated, and searching them for each would take quadratic time.
	if siblings != nil && len(siblings.Content) > 2*maxSiblings {
		siblings = nil
	}
	p.keys, p.label, p.siblings = append(p.keys, key), key, siblings
	p.promise = min(p.promise, setting)
	switch {
	case settingKeys[key]:
		p.promise = setting
	case p.left != nil:
	case pushKeys[key] && p.inHelmValues: // In a chart, "output" may also name a component.
		p.left = perhapsPush
	case pushKeys[key]:
		p.left = pushed
	case policyKeys[key], strings.HasSuffix(key, ")") && !strings.HasPrefix(key, "+"): // Kyverno writes a condition as (key).
		p.left = policy
	}
	return p
}

// isPodImage reports whether the value is the image of a container in a list of them.
func (p place) isPodImage() bool {
	return p.key() == "image" && (p.parentKey() == "containers" || strings.HasSuffix(p.parentKey(), "Containers"))
}

// strength is the promise of the place, raised by what its label and the keys beside it say.
func (p place) strength() promise {
	label, parent := nameOf(p.label), nameOf(p.parentKey())
	switch {
	case p.promise == certain:
		return certain
	case p.label == "image" && p.key() == "image" && p.isContainer():
		return certain
	case p.key() == "reference" && p.parentKey() == "image":
		return certain
	case label.isImage():
		return named
	case parent.isImage() && (strings.HasSuffix(parent.last(), "s") && !label.isOther() && !versionWords[label.last()] ||
		len(label) == 1 && referenceWords[label[0]]):
		return max(p.promise, hinted)
	case label.mentionsImage():
		return max(p.promise, hinted)
	default:
		return p.promise
	}
}

func (p place) isContainer() bool {
	if p.isPodImage() {
		return true
	}
	if p.inHelmValues {
		return false // Values borrow a container's field names, and the chart composes the image.
	}
	for key := range p.siblings.Entries() {
		if containerFields[key.Value] {
			return true
		}
	}
	return containerKeys[p.parentKey()]
}

// reason returns why a reference with this label must be left, or nil.
func (p place) reason() *Reason {
	label := nameOf(p.label)
	switch {
	case p.left != nil:
		return p.left
	case p.siblings.Get("imagePullPolicy").Text() == "Never", p.siblings.Get("pullPolicy").Text() == "Never":
		return neverPulled
	case p.promise == certain:
		return nil
	case label.isPush():
		return pushed
	case label.hasAny(policyWords), nameOf(p.parentKey()).isImage() && nameOf(p.parentKey()).hasAny(policyWords):
		return policy
	default:
		return nil
	}
}
