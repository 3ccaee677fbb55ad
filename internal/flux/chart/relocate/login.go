package relocate

import (
	"regexp"
	"slices"
	"strings"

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
		keep(s.mergePatches(), s.tryPatches)
		keep(s.jsonPatches(), s.tryPatches)
	}
	for _, key := range start.keys {
		o := m.current.byKey[key]
		needed, left := s.loginsOf(start.byKey[key]), s.loginsOf(o)
		lack := Lack{Object: kube.Name(o.root), Hook: o.hook, ByPostRenderer: len(left) < len(s.loginsOf(afterValues.byKey[key]))}
		if len(left) > 0 {
			lack.Left = s.obstacle(o, left[0])
		}
		lack.HidesAccount = slices.ContainsFunc(needed, func(login imagescan.Login) bool {
			_, mayLoseMore := s.inherited(login)
			return mayLoseMore
		})
		switch {
		case m.showsSecret(o.ref.Name) || m.showsSecret(o.ref.Namespace):
			lack.Object = o.ref.Kind
		case secret.IsUsedBy(o.root):
			result.UsedIn = append(result.UsedIn, o.ref.Namespace)
		case secret.IsMadeBy(o.root):
			result.MadeIn = append(result.MadeIn, o.ref.Namespace)
		}
		if len(needed) > 0 {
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
	if found || len(s.sitesOf(o)) == 0 || kube.OptsOut(o.root, kube.NoMirroring) {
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

// inherited is PullSecret.Inherited with the ServiceAccounts of the chart.
func (s *loginSearch) inherited(login imagescan.Login) (names []string, mayLoseMore bool) {
	return s.secret.Inherited(login, func(name string) (roots []*yamledit.Node) {
		for _, o := range s.current.objects {
			if o.ref.Name == name {
				roots = append(roots, o.root)
			}
		}
		return roots
	})
}

// obstacle says why a field has not been given the pull secret.
func (s *loginSearch) obstacle(o *object, login imagescan.Login) string {
	switch {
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
		hides := isByValue && slices.ContainsFunc(s.loginsOf(before), func(login imagescan.Login) bool {
			names, _ := s.inherited(login)
			return len(names) > 0
		})
		isHelped := len(s.loginsOf(after)) < len(s.loginsOf(before))
		if len(gained) > 0 && (hides || !isHelped && !isInAccount) {
			return false
		}
		helps = helps || isHelped
	}
	return helps && len(r.objects) == len(s.current.objects)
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
