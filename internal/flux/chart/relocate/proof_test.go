package relocate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/images"
)

func mirrorAt(t *testing.T, registry string) *images.Mirror {
	t.Helper()
	mirror, err := images.New(images.Options{Registry: registry})
	if err != nil {
		t.Fatal(err)
	}
	return mirror
}

func TestWhatTheProofLetsChange(t *testing.T) {
	const (
		origin, moved = "quay.io/a/b:1", "m.test/a/b:1"
		pod           = "{apiVersion: v1, kind: Pod, metadata: {name: a, %s}, spec: {containers: [{image: '" + origin + "', %s}]}}\n"
		secret        = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {%s}}\n"
	)
	inMetadata := func(fields string) string { return fmt.Sprintf(pod, fields, "") }
	inContainer := func(fields string) string { return fmt.Sprintf(pod, "", fields) }
	inSecret := func(fields string) string { return fmt.Sprintf(secret, fields) }
	for name, test := range map[string]struct {
		// In text, old is replaced by next.
		text, old, next string
		want            bool
	}{
		"the image moves":                 {inContainer(""), origin, moved, true},
		"it moves elsewhere":              {inContainer(""), origin, "other.test/a/b:1", false},
		"its tag changes":                 {inContainer(""), origin, "m.test/a/b:2", false},
		"it also moves in an argument":    {inContainer("args: ['--helper=" + origin + "']"), origin, moved, true},
		"it also moves in a label":        {inMetadata("labels: {a: '" + origin + "'}"), origin, moved, false},
		"a checksum follows":              {inMetadata("annotations: {sum: 0a1b2c3d}"), "0a1b2c3d", "ffeeddcc", true},
		"a number is no checksum":         {inContainer("args: ['1000000']"), "1000000", "2000000", false},
		"a selector has no checksum":      {inContainer("selector: {a: 0a1b2c3d}"), "0a1b2c3d", "ffeeddcc", false},
		"another word changes":            {inContainer("args: [fast]"), "fast", "slow", false},
		"a string becomes a number":       {inContainer("port: '80'"), "'80'", "80", false},
		"a field comes":                   {inContainer("a: b"), "a: b", "a: b, c: d", false},
		"a field goes":                    {inContainer("a: b"), "a: b", "", false},
		"the object gets another name":    {inContainer(""), "name: a", "name: b", false},
		"a Secret gains words":            {inSecret("values: 'a b'"), "a b", "a registry b", true},
		"a Secret loses a word":           {inSecret("values: 'a b'"), "a b", "a", false},
		"a password goes to the new host": {inSecret(".dockerconfigjson: 'quay.io'"), "quay.io", "m.test", false},
	} {
		m := &mover{mirror: mirrorAt(t, "m.test"), parsed: map[string][]*object{}, known: map[string]bool{}}
		read := func(text string) *render {
			r, err := m.read([]helm.Manifest{{Text: text}})
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			return r
		}
		m.first = read(test.text)
		m.learn()
		m.pending(m.first)
		if got := m.proves(read(strings.ReplaceAll(test.text, test.old, test.next))); got != test.want {
			t.Errorf("%s: the proof holds: %t", name, got)
		}
	}
}

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"--image=quay.io/a/b:1":     "image quay.io/a/b:1",
		`["a@sha256:0f","b_c"]`:     "a@sha256:0f b_c",
		"docker://quay.io/a":        "quay.io/a",
		"https://quay.io/a":         "https://quay.io/a",
		"pull quay.io/a. Then go:/": "pull quay.io/a Then go",
		"-- ./":                     "",
	} {
		if got, _ := cutWords(text); strings.Join(got, " ") != want {
			t.Errorf("%q has the words %q, want %s", text, got, want)
		}
	}
}

func TestKeepFindsAllThatFits(t *testing.T) {
	for _, test := range []struct {
		items, want string
		tries       int
	}{{"", "", 0}, {"abcd", "abcd", 1}, {"abc!", "abc", 5}, {"!b!d", "bd", 7}, {"!", "", 1}} {
		got, tries := "", 0
		keep([]byte(test.items), func(some []byte) bool {
			tries++
			fits := !slices.Contains(some, '!')
			if fits {
				got += string(some)
			}
			return fits
		})
		if got != test.want || tries != test.tries {
			t.Errorf("of %q it keeps %q after %d tries", test.items, got, tries)
		}
	}
}

func TestKnobsInOneValueGiveOneSetting(t *testing.T) {
	const args = "--a=quay.io/a --b=ghcr.io/b --c=quay.io/abc"
	got := settingsOf([]knob{
		{[]string{"args"}, args, "quay.io/a", "m.test/a"},
		{[]string{"registry"}, "", "", "m.test"},
		{[]string{"args"}, args, "ghcr.io/b", "m.test/b"},
	})
	if len(got) != 2 || got[0].Text != "--a=m.test/a --b=m.test/b --c=quay.io/abc" || got[1].Text != "m.test" {
		t.Errorf("the settings are %+v", got)
	}
}

func TestAPatchQuotesNoPlaceholder(t *testing.T) {
	for _, text := range []string{"quay.io/a:1", "${A}", "$$", "true", "1.10", "a: b", "a\nb", ""} {
		quoted := quote(text)
		if read := yamledit.FirstRoot("value: " + quoted).Get("value"); strings.Contains(quoted, "$") || !read.IsString() || read.Value != text {
			t.Errorf("%q is written as %s", text, quoted)
		}
	}
}

func TestWhatARenderMarks(t *testing.T) {
	for data, want := range map[string]string{
		"{a: plain}":                         "changing [], secret [], secret keys []",
		"{a: {{ randAlpha 8 }}, b: plain}":   "changing [/data/a], secret [], secret keys []",
		"{a/b: {{ b64enc .Values.secret }}}": "changing [], secret [/data/a~1b], secret keys []",
		"{ {{ .Values.secret }}: a, b: c}":   "changing [], secret [/data/hunter2], secret keys [/data]",
		"{a: {{ .Values.secret }}, b: c{{ if ne .Values.secret `hunter2` }}{{ fail `no` }}{{ end }}d}": "changing [], secret [/data/a], secret keys [], untraced",
	} {
		renderer, err := helm.New(helm.Release{
			Name: "web", ValuesFrom: []helm.ValuesFrom{{Text: "secret: hunter2", Secret: true}},
			Chart: helm.Chart{Files: map[string][]byte{
				"Chart.yaml":       []byte("{apiVersion: v2, name: web, version: 1.0.0}"),
				"templates/a.yaml": []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: " + data + "\n"),
			}},
		})
		if err != nil {
			t.Fatal(err)
		}
		result, err := Run(renderer, nil, Options{Keeps: ComparableObjects})
		if err != nil {
			t.Fatal(err)
		}
		o := result.Objects[0]
		got := fmt.Sprintf("changing %v, secret %v, secret keys %v", o.Changing, o.Secret, o.SecretKeys)
		if o.IsUntraced {
			got += ", untraced"
		}
		if got != want || len(o.Later) != len(o.Changing) {
			t.Errorf("%s: %s, and later %v; want %s", data, got, o.Later, want)
		}
	}
}
