package imagescan

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// PullSecret is the Secret that pods and sources log in to the mirror with. It is safe for concurrent use.
type PullSecret struct {
	Name string
	// mirror skips nothing, since a skipped image may be in the mirror.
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
	// Site is the first reference that needs it, and Object the object or the patch that holds that.
	Site   Site
	Object *yamledit.Node
	// Holder is the mapping that has the field, or is to get it. If it is nil, Why is set.
	// Field is then still set for a patch or an entry of images:, whose target has such a field.
	Holder *yamledit.Node
	Field  string
	// IsList is set if the field holds a list, and IsBare if that or the field itself holds plain names.
	IsList, IsBare bool
	// IsSource is set for the login of a source. If that has moved, the pull secret replaces its own.
	IsSource, HasMoved bool
	// IsEmbeddedPatch is set if Object is the text of a patch in another object.
	IsEmbeddedPatch bool
	Why             *Reason
}

const byPolicy = "or install what %s prints and %s"

var (
	policyCommand, acceptLogin = advice.Command("policy", ""), advice.Pass("ignore", "pull-secret")

	unseenPod    = Miss("no field of this object shows who pulls it", "give the Secret to the program that reads this, "+byPolicy, policyCommand, acceptLogin)
	unknownField = Miss("no schema at hand has a field for it beside the image", "pass the CRD with %s, name the Secret in the object, "+byPolicy, advice.Option("schema", ""), policyCommand, acceptLogin)
	unseenValues = Miss("only the chart knows which value takes it", "build it with %s, or name the Secret in the values", advice.Option("charts", ""))
	takenField   = Miss("its field holds something else", "name the Secret there")
	// UnseenTarget is the reason for a patch or an entry of images: that cannot add to its target's list.
	UnseenTarget = Miss("this changes another object, which may lack it", "name the Secret in that object, or use %s", advice.Command("build", "recursive"))
)

// sourceLogins has, by a kind and the field of its URL, the field beside it that names the login.
var sourceLogins = map[string]string{
	"OCIRepository spec.url":                  "secretRef",
	"HelmRepository spec.url":                 "secretRef",
	"HelmRelease " + InlineURL:                "secretRef",
	"FluxInstance spec.sync.url":              "pullSecret",
	"FluxInstance spec.distribution.registry": "imagePullSecret",
	"FluxInstance spec.distribution.artifact": "artifactPullSecret",
}

// loginFields are the names under which a schema may have the field.
var loginFields = []string{PodSecrets, "imagePullSecret", "pullSecrets", "packagePullSecrets"}

// pull is a site that names the mirror once the scan is over.
type pull struct {
	Site
	hasMoved bool
}

func (s *Scanner) notePull(site Site, hasMoved bool) {
	if s.PullSecret != nil && site.Form != OverrideName && (hasMoved || site.Left == nil && s.PullSecret.isInMirror(site.Reference+site.probe())) {
		s.pulls = append(s.pulls, pull{site, hasMoved})
	}
}

// finishLogins hands Lacks what the pulls of an object need: each field once, and one place for each reason.
// Its own pulls are those from an index on.
func (s *Scanner) finishLogins(root *yamledit.Node, t kube.Type, from int) {
	type identity struct {
		holder *yamledit.Node
		field  string
		why    *Reason
	}
	var lacking []Login
	seen := map[identity]bool{}
	for _, pull := range s.pulls[from:] {
		login := s.PullSecret.loginOf(pull, root, t)
		if id := (identity{login.Holder, login.Field, login.Why}); !seen[id] {
			seen[id] = true
			if login = login.checked(); !s.PullSecret.serves(login) {
				lacking = append(lacking, login)
			}
		}
	}
	s.pulls = s.pulls[:from]
	for _, login := range lacking {
		s.Lacks(login)
	}
}

// step is a key on the way to a site, with its mapping and the type of that. A JSON patch's path has no mappings.
type step struct {
	key    string
	holder *yamledit.Node
	typ    *schema.Type
}

// stepsTo returns the steps from n up to root.
func stepsTo(n, root *yamledit.Node, typ *schema.Type) (steps []step) {
	isJSONPatch := kube.IsJSONPatch(root)
	for ; n != root; n = n.Parent() {
		switch key := n.Key(); {
		case key == nil:
		case isJSONPatch && n.Parent().Parent() == root:
			for _, name := range slices.Backward(kube.PatchPath(n.Parent())) {
				if _, err := strconv.Atoi(name); err != nil && name != "-" {
					steps = append(steps, step{key: name})
				}
			}
		case !key.IsMergeKey():
			steps = append(steps, step{key: key.Value, holder: n.Parent()})
		case steps != nil:
			steps[len(steps)-1].holder = n.Parent()
		}
	}
	for i, step := range slices.Backward(steps) {
		steps[i].typ, typ = typ, typ.Field(step.key)
		for typ.Kind() == schema.List {
			typ = typ.Elem()
		}
	}
	return steps
}

// podTemplate matches the path of an image in a pod template, for a kind whose schema does not say.
var podTemplate = regexp.MustCompile(`(?i)(template\.spec|podspec)\.((init|ephemeral)?containers\.image|volumes\.image\.reference)$`)

func (p *PullSecret) loginOf(pull pull, root *yamledit.Node, t kube.Type) Login {
	n := pull.Node
	login := Login{Site: pull.Site, Object: root, HasMoved: pull.hasMoved, IsEmbeddedPatch: n.Root().Enclosing().Key().Text() == "patch"}
	if n.Root() != root.Root() && login.IsEmbeddedPatch && kube.IsJSONPatch(n.Root()) {
		root, t = n.Root(), kube.Type{}
	}
	var steps []step
	if n.Root() == root.Root() {
		steps = stepsTo(n, root, p.schemaOf(t))
	}
	var keys []string
	for _, step := range slices.Backward(steps) {
		keys = append(keys, step.key)
	}
	path := strings.Join(keys, ".")
	switch field := sourceLogins[t.Kind+" "+path]; {
	case field != "":
		login.Holder, login.Field, login.IsBare, login.IsSource = steps[0].holder, field, field != "secretRef", true
	case strings.HasSuffix(path, ".newName"):
		login.Field = PodSecrets
	case strings.Contains(strings.ToLower(path), ".values"), steps == nil && strings.Contains(n.Path(root), "values"):
		login.Why = unseenValues
	default:
		login.findField(steps, podTemplate.MatchString(path))
	}
	if login.Field != "" && login.Holder == nil {
		login.Why = UnseenTarget
	} else if login.Why == unknownField && (steps == nil || IsBuiltIn(t)) {
		login.Why = unseenPod
	}
	return login
}

// findField looks for the field in the mappings around an image, from the nearest on.
func (l *Login) findField(steps []step, isInPodTemplate bool) {
	l.Why = unknownField
	for _, step := range steps {
		holder := step.holder
		switch {
		case settingKeys[step.key]:
			l.Why = unseenPod
			return
		case step.key == "metadata" && holder.Get("spec", "containers") == nil:
			return
		case step.key == "metadata": // An injector adds the container that a pod's annotation names.
			l.Holder, l.Field, l.IsList, l.Why = holder.Get("spec"), PodSecrets, true, nil
			return
		}
		for _, field := range loginFields {
			// To a map, any name is a field.
			if typ := step.typ.Field(field); typ != nil && typ != step.typ.Elem() {
				l.Holder, l.Field, l.IsList, l.Why = holder, field, typ.Kind() == schema.List, nil
				l.IsBare = typ.Kind() == schema.String || l.IsList && typ.Elem().Kind() == schema.String
				return
			}
		}
		isPod := isInPodTemplate && step.typ.Field(step.key) == nil && (step.key == "volumes" || strings.HasSuffix(step.key, "ontainers"))
		if list := holder.Get(PodSecrets); isPod || list.Is(yamledit.Sequence) {
			l.Holder, l.Field, l.IsList, l.IsBare, l.Why = holder, PodSecrets, true, cmp.Or(list.Items()...).Is(yamledit.Scalar), nil
			return
		}
	}
}

// checked returns the login without its holder if the field cannot take one more name.
func (l Login) checked() Login {
	value := l.Holder.Get(l.Field)
	if value.IsNull() || l.IsSource || l.IsList && value.Kind == yamledit.Sequence || l.IsBare && !l.IsList && value.Value == "" {
		return l
	}
	l.Holder, l.Field, l.Why = nil, "", takenField
	return l
}

// serves reports whether a login needs nothing more.
func (p *PullSecret) serves(l Login) bool {
	switch {
	case l.Why == takenField:
		return p.IsUsedBy(l.Object)
	case l.Holder == nil: // The user may have told the program that pulls.
		return p.isHandedOn(l.Object)
	case l.IsSource && !l.HasMoved: // It was written for the mirror, and so was its login.
		return !l.Holder.Get(l.Field).IsNull() || l.Holder.Get("serviceAccountName") != nil || isHostField("provider", cmp.Or(l.Holder.Get("provider").Text(), "generic"))
	default:
		return slices.Contains(SecretNames(l.Holder.Get(l.Field)), p.Name)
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
	secretName     = regexp.MustCompile(`[\w.-]+`)
)

// isHandedOn reports whether an object names the Secret as a pull secret, other than for a pod of its own.
func (p *PullSecret) isHandedOn(root *yamledit.Node) bool {
	for n := range root.Scalars() {
		if !strings.Contains(n.Value, p.Name) || !slices.Contains(secretName.FindAllString(n.Value, -1), p.Name) {
			continue
		}
		// An argument follows its flag, and a variable has its name beside it.
		label := n.Path(root) + n.Value + n.Parent().Get("name").Text()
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

// IsBuiltIn reports whether a type is of a group with Kubernetes' own workloads.
// kustomize merges their lists of pull secrets with those of a patch, and replaces the lists of any other.
func IsBuiltIn(t kube.Type) bool { return slices.Contains([]string{"", "apps", "batch"}, t.Group()) }

// Inherited returns the pull secrets that a pod gets from its ServiceAccount, and would lose with a list of its own.
// If the pod names an account that is not among those given, it also returns that name.
func (l Login) Inherited(accounts func() []*yamledit.Node) (names []string, unseen string) {
	account := cmp.Or(l.Holder.Get("serviceAccountName"), l.Holder.Get("serviceAccount")).Text()
	if l.Field != PodSecrets || len(l.Holder.Get(PodSecrets).Items()) > 0 || account == "" && l.Holder.Get("containers") == nil {
		return nil, ""
	}
	wanted := kube.Ref{Kind: "ServiceAccount", Namespace: kube.RefTo(l.Object).Namespace, Name: cmp.Or(account, "default")}
	for _, object := range accounts() {
		if wanted.MayBe(kube.RefTo(object)) {
			names, account = append(names, SecretNames(object.Get(PodSecrets))...), ""
		}
	}
	return names, account
}

// PullsFromOutside reports whether a pod has a container whose image is not in the mirror.
func (p *PullSecret) PullsFromOutside(pod *yamledit.Node) bool {
	return slices.ContainsFunc(slices.Concat(pod.Get("containers").Items(), pod.Get("initContainers").Items()), func(container *yamledit.Node) bool {
		return !p.isInMirror(container.Get("image").Text())
	})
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
		switch value := l.Holder.Get(l.Field); {
		case slices.Contains(SecretNames(value), name):
		case l.IsList:
			l.Holder.Append(l.Field, l.Entry(name))
		case value == nil:
			l.Holder.Insert(l.Field, l.Entry(name))
		case l.IsBare:
			l.Holder.Add([]string{l.Field}, name)
		default:
			l.Holder.Add([]string{l.Field, "name"}, name)
		}
	}
}
