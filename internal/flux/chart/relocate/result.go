package relocate

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

// Obstacle is what the user can change so that a reference moves.
type Obstacle uint8

// The obstacles. Any other is NoObstacle.
const (
	NoObstacle Obstacle = iota
	FloatingChart
	UnreadValues
)

// Image is a reference in the first render.
type Image struct {
	// Object and Field say where it stands, and Hook is the object's annotation helm.sh/hook.
	Object, Field, Hook string
	// Reference and Mirror are empty if it is secret.
	Reference, Mirror string
	Kind              images.Kind
	Partial, Secret   bool
	// ByPostRenderer is set if it moves, and no value does that.
	ByPostRenderer bool
	// Left says why it stays. Missed is set if it will then probably be pulled from its origin.
	Left     string
	Missed   bool
	Obstacle Obstacle
	// Guess is the guessed input that it is made from, or 0.
	Guess helm.Guess
}

// Object is a rendered object.
type Object struct {
	// Text is its YAML, with the change made. It may hold secrets.
	Text string
	// Hook is its annotation helm.sh/hook.
	Hook string
	// IsCRD is set if it comes from the chart's crds folder.
	IsCRD bool
	// Changing has the JSON pointers of the fields that differ from one render to the next.
	// Their text is a stand-in. The empty pointer is the whole object.
	Changing []string
	// Later has the text of each of those fields in the next render, if that has the field.
	Later map[string]string
	// SecretKeys has the pointers of the collections with a key that is made from secret values.
	SecretKeys []string
	// Secret has the pointers of the fields that are made from secret values.
	Secret []string
	// IsUntraced is set if the chart refuses other secret values. Secret then has only the fields that show one.
	IsUntraced bool
}

func (m *mover) images(afterValues *render) (found []Image) {
	for i, o := range m.first.objects {
		key := m.first.keys[i]
		for _, s := range m.sitesOf(o) {
			if isTwin(key) && m.holds(m.first, strings.TrimSuffix(key, twinMark), s) {
				continue
			}
			image := Image{
				Object: kube.Name(o.root), Field: s.field.node.Path(o.root), Hook: o.hook,
				Reference: s.reference, Mirror: s.mirror, Kind: s.kind, Partial: s.isPartial, Left: s.left, Missed: s.isDoubtful,
				Secret: s.reference != "" && o.isSecret() || m.showsSecret(s.reference),
			}
			m.settle(&image, key, s, afterValues)
			if image.Mirror != "" && !image.Partial && !image.Secret {
				image.Guess = m.guessBehind(key, s.field.pointer, s.reference)
			}
			if image.Secret {
				image.Reference, image.Mirror = "", ""
			}
			if m.showsSecret(o.ref.Name) {
				image.Object = o.ref.Kind
			}
			found = append(found, image)
		}
	}
	return found
}

// showsSecret is isSecret, but spares a listing the render where the text gives no cause.
func (m *mover) showsSecret(text string) bool {
	return m.renderer.MayShowSecret(text) && m.isSecret(text)
}

// settle fills in what has become of a site: whether it moves, by which means, and else why not.
func (m *mover) settle(image *Image, key string, s *site, afterValues *render) {
	switch {
	case s.isKept, m.options.ListsOnly && (s.mirror != "" || m.holds(m.current, key, s)):
		return
	case m.holds(m.current, key, s):
		if s.mirror != "" {
			image.Mirror, image.Missed = "", true
			image.Left, image.Obstacle = m.obstacle(key, s, image.Secret)
		}
		return
	}
	image.ByPostRenderer = m.holds(afterValues, key, s)
	if s.mirror == "" {
		image.Mirror, image.Left, image.Missed = mirrored(m.mirror, s.reference), "", false
		image.Partial = image.Partial || !imageref.HasVersion(s.reference) // A value of the chart holds it, or its start.
	}
}

func (m *mover) obstacle(key string, s *site, isSecret bool) (string, Obstacle) {
	why, obstacle := "no value moves it alone, and ", NoObstacle
	if m.renderer.LacksValues() {
		why, obstacle = "no value is set while an object of valuesFrom cannot be read, and ", UnreadValues
	}
	switch needsPatch := !isContainerImage(s.field); {
	case isSecret:
		return why + "a post-renderer would show a secret", obstacle
	case !m.isPostRendered(m.first.byKey[key]):
		return why + "postRenderStrategy keeps hooks from post-renderers", obstacle
	case needsPatch && m.renderer.LacksValuesFile():
		return why + "a patch would fail the release if those values change its field", obstacle
	case needsPatch && m.options.VersionFloats:
		return "only a patch or a copy of its tag would move it, and Flux may run another version of the chart", FloatingChart
	case needsPatch && (isTwin(key) || !m.isSteady(key, s.field)):
		return why + "a patch would have to quote a secret, or text that the cluster may render differently", obstacle
	default:
		return why + "a post-renderer would fail or change something else", obstacle
	}
}

// Repeat is a key that a map of an object has twice.
type Repeat struct {
	Object, Field, Key string
	IsHook             bool
}

// repeats returns those that kustomize would see.
func (m *mover) repeats() (repeats []Repeat) {
	for _, o := range m.first.objects {
		if o.repeated == nil || !m.isPostRendered(o) {
			continue
		}
		repeat := Repeat{kube.Name(o.root), o.repeated.Path(o.root), o.repeated.Key().Text(), o.hook != ""}
		if m.showsSecret(o.ref.Name) || m.showsSecret(repeat.Key) {
			repeat.Object, repeat.Field = o.ref.Kind, "of a secret value"
		}
		repeats = append(repeats, repeat)
	}
	return repeats
}

func (m *mover) objects(compares bool) (objects []Object) {
	for i, first := range m.first.objects {
		if isTwin(m.first.keys[i]) {
			break
		}
		o := m.current.byKey[m.first.keys[i]]
		objects = append(objects, Object{Text: o.text(), Hook: o.hook})
		if !compares {
			continue
		}
		objects[i].Changing, objects[i].Later = m.differences(i, m.with(helm.Chance))
		scrambled := m.with(helm.SecretValues)
		objects[i].Secret, _ = m.differences(i, scrambled)
		objects[i].SecretKeys = m.counterpart(i, scrambled).lacking(objects[i].Secret)
		if scrambled == nil {
			objects[i].IsUntraced = true
			for _, f := range first.fields {
				if m.renderer.MayShowSecret(f.text) {
					objects[i].Secret = append(objects[i].Secret, f.pointer)
				}
			}
		}
		objects[i].Secret = o.withMovedNames(objects[i].Secret)
	}
	return objects
}

func (m *mover) crds() (objects []Object) {
	for _, stream := range m.renderer.CRDs() {
		for _, source := range yamledit.Split(stream) {
			if root, _ := (helm.Manifest{Text: source.Text, SkipsPostRenderers: true}).Parse(); root != nil {
				objects = append(objects, Object{Text: yamledit.Formatter{}.Format(root), IsCRD: true})
			}
		}
	}
	return objects
}

// text returns the object as it was rendered. The scanner has written the mirror's names into its tree.
func (o *object) text() string {
	for scalar := range o.root.Scalars() {
		if !scalar.IsNull() && scalar.Value != scalar.Original() {
			scalar.SetString(scalar.Original())
		}
	}
	return yamledit.Formatter{}.Format(o.root)
}

// differences returns the pointers of the fields of an object of the first render that another render has otherwise,
// and the texts that it has there.
func (m *mover) differences(index int, other *render) (pointers []string, texts map[string]string) {
	if other == nil {
		return nil, nil
	}
	first, counterpart := m.first.objects[index], m.counterpart(index, other)
	if counterpart == nil {
		return []string{""}, nil
	}
	texts = map[string]string{}
	for _, f := range first.fields {
		if theirs := counterpart.byPointer[f.pointer]; !f.equals(theirs) {
			pointers = append(pointers, f.pointer)
			if theirs != nil {
				texts[f.pointer] = theirs.text
			}
		}
	}
	return pointers, texts
}

// counterpart returns what another render has for an object of the first, or nil.
func (m *mover) counterpart(index int, other *render) *object {
	if other == nil {
		return nil
	}
	found := other.byKey[m.first.keys[index]]
	if found == nil && len(other.objects) == len(m.first.objects) { // Its very name differs.
		return other.objects[index]
	}
	return found
}

// lacking returns, for each pointer that leads nowhere, the last collection on its way.
func (o *object) lacking(pointers []string) (collections []string) {
	for _, pointer := range pointers {
		if o == nil || o.byPointer[pointer] != nil {
			continue
		}
		for pointer != "" && !slices.ContainsFunc(o.fields, func(f *field) bool { return strings.HasPrefix(f.pointer, pointer+"/") }) {
			pointer = pointer[:strings.LastIndex(pointer, "/")]
		}
		collections = append(collections, pointer)
	}
	return slices.Compact(collections)
}
