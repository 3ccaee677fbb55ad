package transform

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/memo"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// pullSecret is what the documents of a run share to name the pull secret.
type pullSecret struct {
	*imagescan.PullSecret
	run *run
	// accounts returns the ServiceAccounts of the input, by their names.
	accounts func() map[string][]*yamledit.Node
	// users has, for a file, the offsets of the objects that name the Secret once they are transformed.
	users memo.Map[string, []int]
}

// newPullSecret returns nil if there is none to give.
func (r *run) newPullSecret(files []*file) *pullSecret {
	secret := imagescan.NewPullSecret(r.options.Images, r.schemaOf)
	if secret == nil {
		return nil
	}
	return &pullSecret{PullSecret: secret, run: r, accounts: sync.OnceValue(func() map[string][]*yamledit.Node {
		accounts := map[string][]*yamledit.Node{}
		for f, source := range documentsWith(files, "kind") {
			if accountKind.MatchString(source.Text) {
				r.preview(f, source, func(_ *document, object *yamledit.Node) {
					name := kube.RefTo(object).Name
					accounts[name] = append(accounts[name], object.Snapshot())
				})
			}
		}
		return accounts
	})}
}

var accountKind = regexp.MustCompile(`kind["']?\s*:\s*["']?ServiceAccount\b`)

// preview calls look with each object of a document, after substitution. The changes and diagnostics are dropped.
func (r *run) preview(f *file, source yamledit.Source, look func(*document, *yamledit.Node)) {
	parsed, err := yamledit.Parse(source, r.options.Limits.document())
	if err != nil || parsed.Root == nil || kube.IsEncrypted(parsed.Root) {
		return
	}
	for _, object := range kube.Objects(parsed.Root) {
		trial := r.newDocument(f, source)
		trial.waiter.session = nil
		trial.enter(object, kube.TypeOf(object))
		if !kube.OptsOut(object, kube.NoSubstitution) {
			trial.substituter.substituteObject(object)
		}
		look(trial, object)
	}
}

// isUsedByPart reports whether an object of the input names the Secret once it is transformed.
func (p *pullSecret) isUsedByPart(part layout.Part) bool {
	f := p.run.files[part.File]
	return f != nil && slices.Contains(p.users.Get(part.File, func() (offsets []int) {
		for _, source := range documentsWith([]*file{f}, "kind") {
			p.run.preview(f, source, func(trial *document, object *yamledit.Node) {
				use := trial.useAt(object.Offset(), 0)
				use.Always |= kube.OptOutOf(object.Get("metadata"))
				if trial.mirrorer.mirrorImages(use, object, false); p.IsUsedBy(object) {
					offsets = append(offsets, object.Offset())
				}
			})
		}
		return offsets
	}), part.Offset)
}

// logIn gives the pull secret to a field that lacks it, or reports why it cannot. use is that of the text around it.
func (m *mirrorer) logIn(login imagescan.Login, use layout.Use) {
	isPatch, target := m.isInPatch, m.objectType
	if login.IsEmbeddedPatch {
		isPatch, target = true, kube.TypeOf(login.Object)
	}
	switch {
	case login.IsSource && isPatch && !login.HasMoved: // Its target may have a login.
	case (login.Why == imagescan.UnseenTarget || isPatch && login.IsList) && m.targetsLogIn(use):
	case login.Holder == nil:
		m.lacksLogin(login, login.Why)
	case isPatch && login.IsList && login.Holder.Get(login.Field) == nil && !imagescan.IsBuiltIn(target):
		m.lacksLogin(login, imagescan.UnseenTarget)
	case isPatch:
		m.give(login)
	default:
		inherited, mayLoseMore := m.pullSecret.Inherited(login, func(name string) []*yamledit.Node { return m.pullSecret.accounts()[name] })
		if mayLoseMore {
			m.warn(m.place(login.Site.Node), rules.AccountSecrets, "this pod"+imagescan.HidesAccount, imagescan.FixAccount)
		}
		m.give(login, inherited...)
	}
}

// give writes the names of other Secrets into a field, and then that of the pull secret.
func (m *mirrorer) give(login imagescan.Login, others ...string) {
	login.Give(append(others, m.pullSecret.Name)...)
	isSecret := slices.ContainsFunc(others, m.secretValues.In)
	m.holdsSecret = m.holdsSecret || isSecret
	place := m.place(login.Site.Node)
	place.Field = login.Holder.Get(login.Field).Path(m.object)
	m.note(newChange(place, rules.PullSecret, "", m.pullSecret.Name, usage{secret: isSecret}))
}

func (m *mirrorer) lacksLogin(login imagescan.Login, why *imagescan.Reason) {
	m.miss(m.place(login.Site.Node), rules.PullSecret, "this is pulled from the mirror and does not get the pull secret: "+why.Why, why.Fix, why.Terms...)
}

// targetsLogIn reports whether the objects that a patch or a kustomization changes get the pull secret in their own files.
// For a kustomization it is enough that they are in the input: the proof of a render builds them.
func (m *mirrorer) targetsLogIn(use layout.Use) bool {
	switch {
	case m.isInPatch:
		return len(use.Objects) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(use.Objects)), func(part layout.Part) bool { return !m.pullSecret.isUsedByPart(part) })
	case m.objectType.IsKustomizeFile(), m.objectType.Kind == imagescan.TransformerKind:
		return !m.layout.HasRemote(m.fileName)
	default:
		return m.objectType.IsFluxKustomization() && m.appliesInput()
	}
}

// keepPullSecret adds the Secret to each list by which a patch replaces that of an object that has it.
func (m *mirrorer) keepPullSecret(patch *yamledit.Node, use layout.Use) {
	if m.pullSecret == nil {
		return
	}
	var lists []*yamledit.Node
	for n := range patch.Scalars() {
		switch {
		case n.IsKey() && n.Value == imagescan.PodSecrets && (patch.Kind == yamledit.Sequence || !imagescan.IsBuiltIn(m.objectType)):
			lists = append(lists, n.Beside())
		case n.Key().Text() == "path" && strings.HasSuffix(n.Value, "/"+imagescan.PodSecrets) && n.Parent().Get("op").Text() != "test":
			lists = append(lists, n.Parent().Get("value"))
		}
	}
	for _, list := range lists {
		if list.Is(yamledit.Sequence) && !slices.Contains(imagescan.SecretNames(list), m.pullSecret.Name) &&
			slices.ContainsFunc(slices.Collect(maps.Keys(use.Objects)), m.pullSecret.isUsedByPart) {
			isBare := cmp.Or(list.Items()...).Is(yamledit.Scalar)
			m.give(imagescan.Login{Site: imagescan.Site{Node: list.Key()}, Holder: list.Parent(), Field: list.Key().Value, IsList: true, IsBare: isBare})
		}
	}
}
