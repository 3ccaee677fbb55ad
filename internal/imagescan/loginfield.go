package imagescan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// This file finds, for each site that names the mirror, the field that must name the pull secret.

// ByPolicy is the fix that works for any pod.
const ByPolicy = "install what `flux-transform policy` prints, which gives it to each new pod"

var (
	unseenPod    = Miss("no field of this object shows who pulls it", "give the Secret to the program that reads this, or "+ByPolicy)
	unknownField = Miss("no known schema has a field for it beside the image", "add the CRD to the input or to %s, name the Secret in the object, or "+ByPolicy, advice.Option("schema", ""))
	unseenValues = Miss("only the chart knows which value takes it", "build it with %s, or name the Secret in the values", advice.Option("charts", ""))
	inTemplate   = Miss("a template makes its pod", "write the pods in spec.resources, after spec.inputs; or name the Secret in resourcesTemplate; or "+ByPolicy)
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

// notePull remembers a site that names the mirror once the scan is over.
func (s *Scanner) notePull(site Site, hasMoved bool) {
	if site.Left == wholeValue {
		s.followInput(site)
	}
	if s.PullSecret != nil && site.Form != OverrideName && (hasMoved || site.Left == nil && s.PullSecret.isInMirror(site.Reference+site.probe())) {
		s.pulls = append(s.pulls, Login{Site: site, HasMoved: hasMoved})
	}
}

var leadingInput = regexp.MustCompile(`^<<-?\s*inputs\.(\w+)`)

// followInput lets the site at which a ResourceSet's template uses a mirrored input stand for that input, since it is what pulls.
func (s *Scanner) followInput(site Site) {
	match, isUsed := leadingInput.FindStringSubmatch(site.Reference), false
	for i, pull := range s.pulls {
		if n := pull.Site.Node; match != nil && n.Key().Text() == match[1] && n.Parent().Parent().Key().Text() == "inputs" {
			s.pulls[i].isFollowed, isUsed = true, true
		}
	}
	if isUsed {
		s.pulls = append(s.pulls, Login{Site: site, HasMoved: true})
	}
}

// finishLogins calls Lacks for the pulls from an index on, which are those of one object: once for each field, and once for each reason.
func (s *Scanner) finishLogins(root *yamledit.Node, t kube.Type, from int) {
	type identity struct {
		holder *yamledit.Node
		field  string
		why    *Reason
	}
	var lacking []Login
	seen := map[identity]bool{}
	for _, pull := range s.pulls[from:] {
		if pull.isFollowed {
			continue
		}
		login := s.PullSecret.withField(pull, root, t)
		id := identity{login.Holder, login.Field, login.Why}
		if !seen[id] && !s.PullSecret.isSatisfied(login) {
			lacking = append(lacking, login.unlessTaken())
		}
		seen[id] = true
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
			for _, name := range slices.Backward(patchKeys(n.Parent())) {
				steps = append(steps, step{key: name})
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

// withField completes a login with the field that must name the Secret, or with the reason why none is known.
func (p *PullSecret) withField(login Login, root *yamledit.Node, t kube.Type) Login {
	n := login.Site.Node
	login.Object, login.IsEmbeddedPatch = root, n.Root().Enclosing().Key().Text() == "patch"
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
	switch {
	case login.Holder != nil:
	case kube.TypeOf(login.Object).Kind == "HelmRelease" && !login.IsSource:
		login.Why = unseenValues
	case login.Field != "":
		login.Why = UnseenTarget
	case t.Kind == "ResourceSet":
		login.Why = inTemplate
	case login.Why == unknownField && (steps == nil || IsBuiltIn(t)):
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
		case step.key == "metadata":
			if holder.Get("spec", "containers") != nil { // An injector adds the container that a pod's annotation names.
				l.Holder, l.Field, l.IsList, l.Why = holder.Get("spec"), PodSecrets, true, nil
			}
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

// unlessTaken returns the login without its holder if the field cannot take one more name.
func (l Login) unlessTaken() Login {
	value := l.Holder.Get(l.Field)
	if value.IsNull() || l.IsSource || l.IsList && value.Kind == yamledit.Sequence || l.IsBare && !l.IsList && value.Value == "" {
		return l
	}
	l.Holder, l.Field, l.Why = nil, "", takenField
	return l
}

// isSatisfied reports whether a login needs nothing more.
func (p *PullSecret) isSatisfied(l Login) bool {
	switch {
	case l.Holder == nil: // The user may have told the program that pulls.
		return p.isToldToProgram(l.Object)
	case l.IsSource && !l.HasMoved: // It was written for the mirror, and so was its login.
		return !l.Holder.Get(l.Field).IsNull() || l.Holder.Get("serviceAccountName") != nil || isHostField("provider", cmp.Or(l.Holder.Get("provider").Text(), "generic"))
	default:
		return l.has(p.Name)
	}
}
