package live

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

func configMap(namespace, data string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: %q}, data: {%s}}\n", namespace, data)
}

func manifests(text string) *Manifests {
	var m Manifests
	for _, root := range yamledit.Roots(text, yamledit.DefaultLimits()) {
		m.Add(root, false)
	}
	return &m
}

func hostOf(name string) Source {
	return Source{SourceRef: kube.Ref{Kind: "ConfigMap", Name: name}, SourcePath: "$.data.host"}
}

// endPass ends a pass that gave an output, and reports whether another is needed.
func endPass(s *Session, output string) bool {
	return s.Next(func() *Manifests { return manifests(output) }, false)
}

func TestWhichObjectGivesTheValue(t *testing.T) {
	const missing, wrong = "(missing)", "(wrong)"
	anywhere, inProd, nearProd := hostOf("a"), hostOf("a"), hostOf("a").Near("prod")
	inProd.SourceRef.Namespace = "prod"
	for name, c := range map[string]struct {
		source              Source
		output, saved, want string
	}{
		"the output before the saved one": {anywhere, configMap("", "host: new"), configMap("", "host: old"), "new"},
		"a field that only a cluster has": {anywhere, configMap("", ""), configMap("", "host: old"), "old"},
		"a placeholder is no value":       {anywhere, configMap("", "host: '${H}'"), "", missing},
		"a base and its patch":            {anywhere, configMap("", "host: x") + configMap("", "port: y"), "", "x"},
		"two that agree":                  {anywhere, configMap("dev", "host: x") + configMap("prod", "host: x"), "", "x"},
		"two that differ":                 {anywhere, configMap("dev", "host: dev") + configMap("prod", "host: prod"), "", wrong},
		"the namespace that is named":     {inProd, configMap("dev", "host: dev") + configMap("prod", "host: prod"), "", "prod"},
		"output without that namespace":   {inProd, configMap("", "host: x"), "", missing},
		"saved without a namespace":       {inProd, "", configMap("", "host: x"), "x"},
		"a namespace by default":          {nearProd, configMap("", "host: x"), "", "x"},
		"the very namespace comes first":  {nearProd, configMap("", "host: x") + configMap("prod", "host: prod"), "", "prod"},
		"another group":                   {anywhere, strings.Replace(configMap("", "host: x"), "v1", "a.test/v1", 1), "", missing},
		"encrypted":                       {anywhere, strings.Replace(configMap("", "host: x"), "data:", "sops: {mac: m}, data:", 1), "", missing},
	} {
		s := &Session{Saved: manifests(c.saved)}
		if _, err := s.Resolve(c.source); err == nil || !IsMissing(err) {
			t.Errorf("%s: the first pass got %v", name, err)
		}
		endPass(s, c.output)
		value, err := s.Resolve(c.source)
		if err != nil {
			value.Text = map[bool]string{true: missing, false: wrong}[IsMissing(err)]
		}
		if value.Text != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, value.Text, err, c.want)
		}
	}
}

func TestPassesEndOnceNoAnswerChanges(t *testing.T) {
	var s Session
	if endPass(&s, "") {
		t.Error("input without live values needs a second pass")
	}
	_, _ = s.Resolve(hostOf("a"))
	if !endPass(&s, configMap("", "host: x")) || !endPass(&s, configMap("", "host: z")) || endPass(&s, configMap("", "host: z")) {
		t.Error("another pass must follow each new answer, and only that")
	}
	if s.Next(func() *Manifests { return manifests("") }, true) {
		t.Error("a pass that failed has taken the output away")
	}
}

func TestADefaultIsOnlyForWhatIsMissing(t *testing.T) {
	var s Session
	v := Variable{Name: "host", Source: hostOf("a"), Default: new("fallback")}
	check := func(when, want string) {
		t.Helper()
		if value, err := s.Define(v); value.Text != want || (err == nil) != (want != "") || !errors.Is(s.Pending("host"), err) {
			t.Errorf("%s: got %q, %v; want %q", when, value.Text, err, want)
		}
	}
	check("before the output is known", "")
	s.Hold(Hold{Object: v.SourceRef}, []Source{hostOf("b")})
	endPass(&s, "")
	check("while the object itself waits", "")
	endPass(&s, "")
	check("without the object", "fallback")
	endPass(&s, configMap("", "host: ''"))
	check("with an empty field", "fallback")
	endPass(&s, configMap("", "host: x")+configMap("", "host: z"))
	check("with objects that differ", "")
	endPass(&s, configMap("", "host: x"))
	check("with the field", "x")
}

func TestFindCycle(t *testing.T) {
	// ab means that a takes a value from b.
	for needs, want := range map[string]string{"ab bc": "", "ab ac bd cd de": "", "aa": "a", "ba ab": "ab", "ab bc cd db": "bcd"} {
		var s Session
		for need := range strings.FieldsSeq(needs) {
			s.Hold(Hold{Object: hostOf(need[:1]).SourceRef}, []Source{hostOf(need[1:])})
		}
		var got strings.Builder
		for _, ref := range s.FindCycle() {
			got.WriteString(ref.Name)
		}
		if got.String() != want {
			t.Errorf("%s: got %q, want %q", needs, got.String(), want)
		}
	}
}

func TestAValueOfASecretIsInNoError(t *testing.T) {
	object, err := NewObject(kube.Ref{Kind: "secret"}, []byte(`{"key": "hunter2"}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, pattern := range []string{"^x", "(x?)h"} {
		if _, err := (Source{SourcePath: "$.key", Pattern: pattern}).From(object); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
	for _, part := range []Source{{SourcePath: "$.key[:4]"}, {SourcePath: "$.key", Pattern: "h.*t"}} {
		if value, err := part.From(object); value != (Value{Text: "hunt", Secret: true}) {
			t.Errorf("%+v: got %+v, %v", part, value, err)
		}
	}
}

func TestACycleIsToldBackToItsStart(t *testing.T) {
	a, b := hostOf("a").SourceRef, hostOf("b").SourceRef
	for want, cycle := range map[string]Cycle{
		"ConfigMap/a takes a value from ConfigMap/a":                                   {a},
		"ConfigMap/a takes a value from ConfigMap/b, which takes one from ConfigMap/a": {a, b},
	} {
		if got := cycle.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestHeldListsTheLastPassThatEndedInOrder(t *testing.T) {
	var s Session
	a, b := Hold{Object: hostOf("a").SourceRef}, Hold{Object: hostOf("b").SourceRef, IsLeftOut: true}
	s.Hold(b, nil)
	s.Hold(a, nil)
	endPass(&s, "")
	s.Hold(b, nil)
	if got := s.Held(); !slices.Equal(got, []Hold{a, b}) {
		t.Errorf("during the second pass: got %v", got)
	}
	endPass(&s, "")
	if got := s.Held(); !slices.Equal(got, []Hold{b}) {
		t.Errorf("after the second pass: got %v", got)
	}
}
