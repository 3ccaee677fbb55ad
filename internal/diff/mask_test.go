package diff

import "testing"

func TestWhichPathsASecretFieldMasks(t *testing.T) {
	for _, c := range []struct {
		field, path  string
		value, inKey bool
	}{
		{"data.a", "data.a", true, false},
		{"data.a", "data.ab", false, false},
		{"spec.list", "spec.list[0].name", true, false},
		{"data.file.password", "data.file", true, false},
		{"", "spec.any", true, false},
		{"data.${K}", "data", true, true},
		{"data.${K}", "data.other", true, true},
		{"data.${K}", "spec", false, false},
		{`labels["a.b/${K}"]`, "labels.other", true, true},
		{`a["b.c"].${K}`, `a["b.c"]`, true, true},
		{`a["b.c"].${K}`, "a.other", false, false},
	} {
		owner := Owner{HoldsSecret: true, SecretFields: []string{c.field}}
		if value, inKey := owner.hides(c.path), owner.hasSecretKeyIn(c.path); value != c.value || inKey != c.inKey {
			t.Errorf("%s for a secret in %s: the value is masked: %t; the keys: %t", c.path, c.field, value, inKey)
		}
	}
}
