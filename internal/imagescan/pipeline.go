package imagescan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// A pipeline pulls some images and pushes others, and spells both alike. This
// file tells them apart by what the rest of the object does with them.

var (
	parameterUse = regexp.MustCompile(`\$\((?:inputs\.)?params(?:\.|\[.)([\w.-]+)(?:.\])?\)|\{\{\s*(?:inputs|workflow)\.parameters\.([\w-]+)\s*\}\}|\$\{([\w-]+)\}`)
	pushVerbs    = strings.Fields("push build buildx bud copy cp tag sign publish")
	pushCommand  = regexp.MustCompile(`\b(docker|podman|buildah|nerdctl|crane|gcrane|skopeo|oras|cosign|ko|pack|regctl|flux)\b[^\n]*` +
		`\s(` + strings.Join(pushVerbs, "|") + `)(\s|$)|\bkaniko(-project)?/executor|\bbuildctl`)
	buildsImages   = regexp.MustCompile(`(?i)\b(push|build|kaniko|buildah|buildpacks|buildkit|s2i)\b`)
	describesBuild = regexp.MustCompile(`(?i)\b(push|pushed|produce|produced|publish|published|to build|be built|destination)\b`)
)

// isPushCommand reports whether a command builds, copies or pushes images. It looks for the words first, since the expression is slow.
func isPushCommand(text string) bool {
	return (containsAny(text, pushVerbs...) || strings.Contains(text, "kaniko")) && pushCommand.MatchString(text)
}

// usage is what an object does with its parameters.
type usage struct {
	// pulled parameters start a container's image; fragments stand elsewhere in one.
	pulled, fragments set
	builds            func() bool
}

func (o *object) uses() *usage {
	if o.usage != nil {
		return o.usage
	}
	o.usage = &usage{pulled: set{}, fragments: set{}, builds: sync.OnceValue(func() bool {
		return slices.ContainsFunc(slices.Collect(o.root.Scalars()), func(n *yamledit.Node) bool { return buildsImages.MatchString(n.Value) })
	})}
	for n := range o.root.Scalars() {
		if n.Key().Text() != "image" {
			continue
		}
		for _, use := range parameterUse.FindAllStringSubmatch(n.Value, -1) {
			rest, starts := strings.CutPrefix(n.Value, use[0])
			if parameter := use[1] + use[2] + use[3]; starts && !strings.HasPrefix(rest, "/") {
				o.usage.pulled[parameter] = true
			} else {
				o.usage.fragments[parameter] = true
			}
		}
	}
	return o.usage
}

// describeSetting labels the value in {name: X, value: …} or {name: X, default: …} as X, and judges it by how X is used.
func describeSetting(p place) place {
	if p.key() != "value" && p.key() != "default" {
		return p
	}
	p.label = cmp.Or(p.siblings.Get("name").Text(), p.parentKey())
	if p.left != nil || p.siblings.Get("name") == nil {
		return p
	}
	p.promise = max(p.promise, setting)
	if !slices.Contains(p.keys, "params") && !slices.Contains(p.keys, "parameters") {
		if p.object.runsPush(p.siblings.Parent().Parent()) {
			p.left = perhapsPush
		}
		return p
	}
	switch uses := p.object.uses(); {
	case uses.fragments[p.label]:
		p.left = fragment
	case uses.pulled[p.label]:
		p.promise = certain
	case !nameOf(p.label).isBareImage():
	case describesBuild.MatchString(p.siblings.Get("description").Text()):
		p.left = pushed
	case uses.builds():
		p.left = perhapsPush
	}
	return p
}

// runsPush reports whether a container builds, copies or pushes images.
func (o *object) runsPush(container *yamledit.Node) bool {
	if container != o.container {
		o.container, o.containerPushes = container, isPushCommand(commandOf(container))
	}
	return o.containerPushes
}

func commandOf(container *yamledit.Node) string {
	var words []string
	for _, field := range []string{"image", "command", "args", "script", "source"} {
		for n := range container.Get(field).Scalars() {
			// An operator's --builder-image=… names a tool and does not run it.
			if !strings.HasPrefix(n.Value, "-") && !strings.HasPrefix(n.Key().Text(), "tag") {
				words = append(words, n.Value)
			}
		}
	}
	return strings.Join(words, " ")
}
