package imagescan

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

func testSecret() *PullSecret {
	return NewPullSecret(images.Options{Registry: "m.test", PullSecret: "login"}, nil)
}

func TestWhatUsesOrMakesThePullSecret(t *testing.T) {
	for text, want := range map[string]struct{ uses, makes bool }{
		"{kind: Pod, spec: {imagePullSecrets: [{name: own}, {name: login}]}}":        {uses: true},
		"{kind: Widget, spec: {pullSecrets: [login]}}":                               {uses: true},
		"{kind: FluxInstance, spec: {distribution: {artifactPullSecret: login}}}":    {uses: true},
		"{kind: OCIRepository, spec: {secretRef: {name: login}}}":                    {uses: true},
		"{kind: HelmRelease, spec: {chart: {spec: {secretRef: {name: login}}}}}":     {uses: true},
		"{kind: Pod, spec: {imagePullSecrets: [{name: login-2}]}}":                   {},
		"{kind: OCIRepository, spec: {verify: {secretRef: {name: login}}}}":          {},
		"{kind: HelmRelease, spec: {values: {imagePullSecrets: [login]}}}":           {},
		"{kind: ConfigMap, metadata: {name: login}}":                                 {},
		"{kind: Secret, metadata: {name: login}}":                                    {makes: true},
		"{kind: SealedSecret, metadata: {name: login}}":                              {makes: true},
		"{kind: ExternalSecret, metadata: {name: a}, spec: {target: {name: login}}}": {makes: true},
		"{kind: ExternalSecret, metadata: {name: login}, spec: {target: {name: a}}}": {},
		"{kind: VaultStaticSecret, spec: {destination: {name: login}}}":              {makes: true},
	} {
		root := yamledit.FirstRoot(text)
		if uses, makes := testSecret().IsUsedBy(root), testSecret().IsMadeBy(root); uses != want.uses || makes != want.makes {
			t.Errorf("%s: uses it: %t, makes it: %t", text, uses, makes)
		}
	}
}

func TestInherited(t *testing.T) {
	const inside, outside = "containers: [{image: m.test/a}]", "containers: [{image: m.test/a}], initContainers: [{image: b.test/a}]"
	objects := yamledit.Roots(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: apps}, imagePullSecrets: [{name: usual}]}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: apps}, imagePullSecrets: [{name: a}, {name: login}, {name: b}]}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: far, namespace: other}, imagePullSecrets: [{name: c}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: far, namespace: apps}}
`, yamledit.NoLimits())
	for spec, want := range map[string]struct {
		names       string
		mayLoseMore bool
	}{
		inside:                                  {names: "usual"},
		inside + ", imagePullSecrets: []":       {names: "usual"},
		inside + ", serviceAccount: robot":      {names: "a b"},
		outside + ", serviceAccountName: robot": {names: "a b"},
		outside + ", serviceAccountName: far":   {mayLoseMore: true},
		inside + ", serviceAccountName: far":    {},
		outside + ", serviceAccountName: far, imagePullSecrets: [{name: own}]": {},
		"image: m.test/a": {},
	} {
		pod := yamledit.FirstRoot("{kind: Pod, metadata: {namespace: apps}, spec: {" + spec + "}}")
		names, mayLoseMore := testSecret().Inherited(Login{Object: pod, Holder: pod.Get("spec"), Field: PodSecrets}, func(string) []*yamledit.Node { return objects })
		if strings.Join(names, " ") != want.names || mayLoseMore != want.mayLoseMore {
			t.Errorf("%s: got %q and %t", spec, names, mayLoseMore)
		}
	}
}

func TestGiveWritesEachFormOnce(t *testing.T) {
	for _, c := range []struct {
		login      Login
		text, want string
	}{
		{Login{IsList: true}, "{}", `{"f":[{"name":"login"}]}`},
		{Login{IsList: true}, "{f: [{name: login}]}", `{"f":[{"name":"login"}]}`},
		{Login{IsList: true, IsBare: true}, "{f: [own]}", `{"f":["own","login"]}`},
		{Login{IsList: true, IsBare: true}, "{f: null}", `{"f":["login"]}`},
		{Login{IsBare: true}, "{f: ''}", `{"f":"login"}`},
		{Login{}, "{}", `{"f":{"name":"login"}}`},
		{Login{}, "{f: {name: own}}", `{"f":{"name":"login"}}`},
	} {
		c.login.Holder, c.login.Field = yamledit.FirstRoot(c.text), "f"
		c.login.Give("login", "login")
		if got := string(c.login.Holder.JSON()); got != c.want {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
}
