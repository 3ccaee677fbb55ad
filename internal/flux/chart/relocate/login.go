package relocate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// Logins is what has become of the pull secret in a render.
type Logins struct {
	// Lacking are the objects that pulled from the mirror without it, once the images had moved.
	Lacking []Lack
	// UsedIn has the namespaces of the objects that name the Secret, and MadeIn those of the objects that make it.
	// That of the release may be empty.
	UsedIn, MadeIn []string
}

// Lack is an object that needed the pull secret.
type Lack struct {
	Object, Hook string
	// Left says why it does not get it.
	Left           string
	ByPostRenderer bool
	// HidesAccount is set if it may need the pull secrets of a ServiceAccount that the chart does not make.
	HidesAccount bool
}

// loginSearch gives the pull secret to what pulls from the mirror, once the images have moved.
type loginSearch struct {
	*mover
	secret *imagescan.PullSecret
	// input is what the post-renderer of the change gets.
	input  []helm.Manifest
	logins map[*object][]imagescan.Login
}

// logIn changes the release, whose render before the post-renderer is given, so that it names the pull secret.
func (m *mover) logIn(afterValues *render) (result Logins) {
	var schemas memo.Map[kube.Type, *schema.Type]
	secret := imagescan.NewPullSecret(m.options.Images, func(t kube.Type) *schema.Type {
		return schemas.Get(t, func() *schema.Type { return m.schemaOf(t) })
	})
	if secret == nil {
		return result
	}
	s := &loginSearch{mover: m, secret: secret, input: afterValues.manifests, logins: map[*object][]imagescan.Login{}}
	start := m.current
	if !m.options.ListsOnly && !m.renderer.LacksValues() {
		s.byValues()
	}
	afterValues = m.current
	if !m.options.ListsOnly {
		keep(s.merges(), s.tryPatches)
		keep(s.additions(), s.tryPatches)
	}
	for _, key := range start.keys {
		o, left := m.current.byKey[key], s.loginsOf(m.current.byKey[key])
		lack := Lack{Object: kube.Name(o.root), Hook: o.hook, ByPostRenderer: len(left) < len(s.loginsOf(afterValues.byKey[key]))}
		if len(left) > 0 {
			lack.Left = s.obstacle(key, left[0])
		}
		lack.HidesAccount = slices.ContainsFunc(s.loginsOf(start.byKey[key]), s.hidesAccount)
		if m.showsSecret(o.ref.Name) || m.showsSecret(o.ref.Namespace) {
			lack.Object = o.ref.Kind
		} else if secret.IsUsedBy(o.root) {
			result.UsedIn = append(result.UsedIn, o.ref.Namespace)
		} else if secret.IsMadeBy(o.root) {
			result.MadeIn = append(result.MadeIn, o.ref.Namespace)
		}
		if len(s.loginsOf(start.byKey[key])) > 0 {
			result.Lacking = append(result.Lacking, lack)
		}
	}
	return result
}

// schemaOf returns the schema of a type, by the CRDs of the chart. It reads only those that mention the kind, since they are large.
func (m *mover) schemaOf(t kube.Type) *schema.Type {
	var catalog schema.Catalog
	if !imagescan.IsBuiltIn(t) {
		texts := m.renderer.CRDs()
		for _, manifest := range m.first.manifests {
			texts = append(texts, manifest.Text)
		}
		for _, text := range texts {
			if strings.Contains(text, kube.CRDKind) && strings.Contains(text, "kind: "+t.Kind) {
				_ = catalog.AddCRDs([]byte(text)) // Without its schema, an object is reported.
			}
		}
	}
	return schema.Lookup(t.APIVersion, t.Kind, &catalog)
}

// loginsOf returns the fields of an object that lack the pull secret.
func (s *loginSearch) loginsOf(o *object) []imagescan.Login {
	logins, found := s.logins[o]
	if found || len(s.sitesOf(o)) == 0 || kube.OptOutOf(o.root.Get("metadata"))&kube.NoMirroring != 0 {
		return logins
	}
	scanner := imagescan.Scanner{
		Rules: s.rules, OCISources: s.options.Images.OCISources || s.options.Images.HTTPCharts, PullSecret: s.secret,
		Visit: func(imagescan.Site) (images.Destination, bool) { return images.Destination{}, false },
		Lacks: func(login imagescan.Login) { logins = append(logins, login) },
	}
	root := yamledit.FirstRoot(o.text())
	_ = scanner.Scan(root, kube.TypeOf(root), true) // Only edits fail.
	s.logins[o] = logins
	return logins
}

// inherited returns the pull secrets that a pod would lose with a list of its own.
func (s *loginSearch) inherited(login imagescan.Login) []string {
	names, _ := login.Inherited(s.objectsCalled)
	return slices.DeleteFunc(names, func(name string) bool { return name == s.secret.Name })
}

func (s *loginSearch) objectsCalled(name string) (roots []*yamledit.Node) {
	for _, o := range s.current.objects {
		if o.ref.Name == name {
			roots = append(roots, o.root)
		}
	}
	return roots
}

func (s *loginSearch) hidesAccount(login imagescan.Login) bool {
	_, isUnseen := login.Inherited(s.objectsCalled)
	return isUnseen && s.secret.PullsFromOutside(login.Holder)
}

func (s *loginSearch) obstacle(key string, login imagescan.Login) string {
	switch o := s.current.byKey[key]; {
	case login.Holder == nil:
		return login.Why.Why
	case s.options.ListsOnly:
		return "a template or another chart makes the release, so it cannot be changed"
	case !s.isPostRendered(o):
		return "no value is known to give it, and postRenderStrategy keeps hooks from post-renderers"
	default:
		return "no value is known to give it, and a patch could miss the object, fail the release or drop the object's own secrets"
	}
}

// maxLoginRenders bounds the search for values that take the pull secret.
const maxLoginRenders = 24

var secretsKey = regexp.MustCompile(`(?i)pull[_-]?secrets?(?:[_-]?names?)?$`)

// byValues tries each value that is called like a pull secret, those that may serve the most pods first.
func (s *loginSearch) byValues() {
	paths := s.pathsCalled(secretsKey)
	depth := func(path []string) int { return len(path) - len(path)*strings.Count(path[0], "global") }
	slices.SortStableFunc(paths, func(a, b []string) int { return cmp.Compare(depth(a), depth(b)) })
	lacksIt := func(o *object) bool { return len(s.loginsOf(o)) > 0 }
	renders := 0
	for _, path := range paths {
		for _, setting := range s.settingsFor(path) {
			if renders++; renders > maxLoginRenders || !slices.ContainsFunc(s.current.objects, lacksIt) {
				return
			}
			if s.trySetting(setting) {
				break
			}
		}
	}
}

// settingsFor returns the forms in which a value may take the pull secret, without losing a name that it has.
// Another version of the chart may want another form, so one that floats gets only one more item in a list of the user's.
func (s *loginSearch) settingsFor(path []string) []helm.Setting {
	value, _ := helm.Lookup(s.values, path)
	list, isList := value.([]any)
	name, origin := s.secret.Name, s.renderer.Origin(path)
	reference, bare := helm.Setting{Path: path, Text: name, Form: helm.NamedItem}, helm.Setting{Path: path, Text: name, Form: helm.Item}
	switch {
	case len(list) > 0 && origin == helm.FromSpec:
		if _, isBare := list[0].(string); isBare {
			return []helm.Setting{bare}
		}
		return []helm.Setting{reference}
	case s.options.VersionFloats, origin != helm.FromSpec && origin != helm.FromChart:
		return nil
	case isList && len(list) == 0:
		return []helm.Setting{reference, bare}
	case !s.isUnset(path):
		return nil
	case value == "":
		return []helm.Setting{{Path: path, Text: name}}
	default:
		return []helm.Setting{reference, bare, {Path: path, Text: name}}
	}
}

// trySetting keeps a setting if the proof holds. It reports whether its value needs no other try.
func (s *loginSearch) trySetting(setting helm.Setting) bool {
	settings := append(slices.Clip(s.settings), setting)
	input, err := s.renderer.Render(helm.Variant{Settings: settings})
	if err != nil || slices.Equal(input, s.input) {
		return err == nil
	}
	r := s.postRendered(input, s.steps)
	if r == nil || !s.addsOnlyLogins(r, true) {
		return false
	}
	if values, err := s.renderer.Values(settings); err != nil || len(s.renderer.Check(values)) > 0 {
		return false
	}
	s.settings, s.input, s.current = settings, input, r
	return true
}

func (s *loginSearch) tryPatches(more []step) bool {
	steps := slices.Concat(s.steps, more)
	r := s.postRendered(s.input, steps)
	if r == nil || !s.addsOnlyLogins(r, false) {
		return false
	}
	s.steps, s.current = steps, r
	return true
}

var loginField = regexp.MustCompile(`(?i)pull_?secrets?(?:names?)?(?:/\d+)?(?:/name)?$|^/spec/(?:chart/spec/)?secretRef/name$`)

// addsOnlyLogins reports whether a render equals the present one, but for the pull secret in some objects that lack it.
// A value must put it after an object's own, and must not hide those of a ServiceAccount, which a patch can repeat.
func (s *loginSearch) addsOnlyLogins(r *render, isByValue bool) bool {
	helps := false
	for i, before := range s.current.objects {
		after := r.byKey[s.current.keys[i]]
		if after == before {
			continue
		}
		if after == nil || !keepsAll(before, after, isByValue) && (!isByValue || !keepsAll(s.withoutSettings(before), s.withoutSettings(after), true)) {
			return false
		}
		gained := slices.DeleteFunc(slices.Clone(after.fields), func(f *field) bool {
			return !loginField.MatchString(f.pointer) || f.equals(before.byPointer[f.pointer])
		})
		// A value may also give it to the ServiceAccount.
		isInAccount := before.ref.Kind == "ServiceAccount" && len(gained) == 1 && gained[0].text == s.secret.Name && ownSecret.MatchString(gained[0].pointer)
		hides := isByValue && slices.ContainsFunc(s.loginsOf(before), func(l imagescan.Login) bool { return len(s.inherited(l)) > 0 })
		isHelped := len(s.loginsOf(after)) < len(s.loginsOf(before))
		if len(gained) > 0 && (hides || !isHelped && !isInAccount) {
			return false
		}
		helps = helps || isHelped
	}
	return helps && len(r.objects) == len(s.current.objects)
}

// withoutSettings returns an object without the variables and arguments that only tell a program the pull secret.
func (s *loginSearch) withoutSettings(o *object) *object {
	other := &object{root: yamledit.FirstRoot(o.text()), byPointer: map[string]*field{}, omits: func(item *yamledit.Node) bool {
		label, value, _ := strings.Cut(item.Text(), "=")
		label, value = cmp.Or(label, item.Get("name").Text()), cmp.Or(value, item.Get("value").Text())
		return value == s.secret.Name && secretsKey.MatchString(label)
	}}
	other.addFields(other.root, "")
	return other
}

// keepsAll reports whether an object still has each of its fields, and has gained none but pull secrets.
func keepsAll(before, after *object, keepsOrder bool) bool {
	for _, f := range before.fields {
		other := after.byPointer[f.pointer]
		isMoved := func(other *field) bool {
			return !keepsOrder && f.equals(other) && loginField.MatchString(other.pointer)
		}
		switch {
		case f.equals(other), other != nil && isChecksum(replacement{before: f.text, after: other.text}, f.pointer):
		case !loginField.MatchString(f.pointer), f.text != "" && f.text != "[]" && !slices.ContainsFunc(after.fields, isMoved):
			return false
		}
	}
	return !slices.ContainsFunc(after.fields, func(f *field) bool { return before.byPointer[f.pointer] == nil && !loginField.MatchString(f.pointer) })
}

// patchable calls use with each login that a patch can reach, the pointer of its field, and the names that it is to gain.
func (s *loginSearch) patchable(use func(key string, login imagescan.Login, pointer string, names []string)) {
	for i, o := range s.current.objects {
		for _, login := range s.loginsOf(o) {
			if login.Holder == nil || login.Holder.Root().Enclosing() != nil || !s.isPostRendered(o) {
				continue
			}
			pointer := "/" + login.Field
			for n := login.Holder; n.Parent() != nil; n = n.Parent() {
				pointer = "/" + pointerEscapes.Replace(cmp.Or(n.Key().Text(), fmt.Sprint(n.Index()))) + pointer
			}
			if names := s.inherited(login); !slices.ContainsFunc(names, s.mayNotBeCopied) {
				use(s.current.keys[i], login, pointer, append(names, s.secret.Name))
			}
		}
	}
}

func (s *loginSearch) mayNotBeCopied(name string) bool {
	return strings.Contains(name, "$") || s.isSecret(name)
}

// merges returns strategic merge patches. They keep what a list has and pass if they match nothing, so they are right for every version.
// One that all objects of a kind need names only the kind, since names may change.
func (s *loginSearch) merges() (steps []step) {
	type merge struct {
		key, text string
		// servesOthers is not set for a source, which would send the mirror's login to any host.
		servesOthers bool
	}
	var merges []merge
	counts := map[string]int{}
	s.patchable(func(key string, login imagescan.Login, pointer string, names []string) {
		t := kube.TypeOf(login.Object.Root())
		if !imagescan.IsBuiltIn(t) && !login.IsSource {
			return
		}
		// kustomize puts the entries of a patch first.
		if own := imagescan.SecretNames(login.Holder.Get(login.Field)); s.isFixed(key, pointer) && !slices.ContainsFunc(own, s.mayNotBeCopied) {
			names = append(own, names...)
		}
		value := jsonOf(login, names)
		for _, key := range slices.Backward(kube.PointerSteps(pointer)) {
			value = "{" + yamledit.Quote(key) + ":" + value + "}"
		}
		patch, _ := yamledit.FromJSON(fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"name":"any"},%s`, t.APIVersion, t.Kind, value[1:])) // It is JSON.
		merges = append(merges, merge{key, yamledit.Formatter{}.Format(patch), len(names) == 1 && !login.IsSource})
		counts[merges[len(merges)-1].text]++
	})
	kinds := map[string]int{}
	for _, o := range s.current.objects {
		kinds[o.ref.APIGroup()+" "+o.ref.Kind]++
	}
	for _, merge := range merges {
		o := s.current.byKey[merge.key]
		target := selectorOf(o)
		if merge.servesOthers && counts[merge.text] == kinds[o.ref.APIGroup()+" "+o.ref.Kind] {
			target.Name, target.Namespace = "", ""
		} else if !s.hasSteadyName(merge.key) {
			continue
		}
		if !slices.ContainsFunc(steps, func(other step) bool { return other.patch.Patch == merge.text && *other.patch.Target == *target }) {
			steps = append(steps, step{patch: kustomize.Patch{Target: target, Patch: merge.text}})
		}
	}
	return steps
}

// additions returns JSON patches, for lists that kustomize does not merge. They fit only what is known to be rendered.
func (s *loginSearch) additions() (steps []step) {
	s.patchable(func(key string, login imagescan.Login, pointer string, names []string) {
		if isTwin(key) || !s.isFixed(key, pointer) {
			return
		}
		value := jsonOf(login, names)
		if len(login.Holder.Get(login.Field).Items()) > 0 {
			pointer, value = pointer+"/-", string(login.Entry(s.secret.Name).JSON())
		}
		text := fmt.Sprintf("- op: add\n  path: %s\n  value: %s\n", quote(pointer), value)
		steps = append(steps, step{patch: kustomize.Patch{Target: selectorOf(s.current.byKey[key]), Patch: text}})
	})
	return steps
}

func jsonOf(login imagescan.Login, names []string) string {
	var entries []string
	for _, name := range names {
		if entry := string(login.Entry(name).JSON()); !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	if !login.IsList {
		return entries[len(entries)-1]
	}
	return "[" + strings.Join(entries, ",") + "]"
}

func (s *loginSearch) hasSteadyName(key string) bool {
	return s.isSteady(key, &field{pointer: "/metadata/name", text: s.current.byKey[key].ref.Name})
}

// isFixed reports whether the cluster will render an object with the same field, and with the mapping that holds it.
func (s *loginSearch) isFixed(key, pointer string) bool {
	key = strings.TrimSuffix(key, twinMark)
	if s.options.VersionFloats || s.renderer.LacksValuesFile() || s.first.byKey[key] == nil || !s.hasSteadyName(key) {
		return false
	}
	textIn := func(o *object) string {
		n, rest := o.root.Follow(kube.PointerSteps(pointer))
		if rest != nil {
			return strings.Join(rest, "/")
		}
		return string(n.JSON())
	}
	text := textIn(s.first.byKey[key])
	twin, other := s.first.byKey[key+twinMark], s.withAllGuesses(text, key).byKey[key]
	return other != nil && textIn(other) == text && (twin == nil || textIn(twin) == text)
}

var ownSecret = regexp.MustCompile(`^(.*/` + imagescan.PodSecrets + `/)\d+/name$`)

// withMovedNames adds to the pointers of secret fields those of all entries of a list of pull secrets, since a patch may shift them.
func (o *object) withMovedNames(pointers []string) []string {
	for _, pointer := range pointers {
		match := ownSecret.FindStringSubmatch(pointer)
		for _, f := range o.fields {
			if match != nil && strings.HasPrefix(f.pointer, match[1]) && !slices.Contains(pointers, f.pointer) {
				pointers = append(pointers, f.pointer)
			}
		}
	}
	return pointers
}
