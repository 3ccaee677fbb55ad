package vars_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// load reads one file. A secret value is given with a * in front.
func load(t *testing.T, text string, secret bool) (map[string]string, fault.List) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "vars")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	variables, faults := vars.Load([]vars.Layer{{Files: []vars.File{{Path: path, Secret: secret}}}}, nil, transform.Limits{})
	values := map[string]string{}
	for name, variable := range variables {
		values[name] = map[bool]string{true: "*"}[variable.Secret] + variable.Value
	}
	return values, faults
}

func TestFormats(t *testing.T) {
	for text, want := range map[string]map[string]string{
		"# c\n\nexport A=1.10\n B = two words # c\nC=a#b$D\nD=\nE=x: y":    {"A": "1.10", "B": "two words", "C": "a#b$D", "D": "", "E": "x: y"},
		"A=\"a\\n\\\"b\\\" \\d # x\" # c\nB='a\\n $C'\nC=\"one\n\ntwo\"\n": {"A": "a\n\"b\" \\d # x", "B": `a\n $C`, "C": "one\n\ntwo"},
		"A: 1.10\nB: NO\nC:\nD: |\n  a=b\n  c\nkind: x\n":                  {"A": "1.10", "B": "NO", "C": "", "D": "a=b\nc\n", "kind": "x"},
		"{\n\t\"A\": 1.10, \"B\": \"a\\/b=c\"\n}":                          {"A": "1.10", "B": "a/b=c"},
		"apiVersion: v1\nkind: ConfigMap\ndata: {A: '1', B: '2'}\n---\napiVersion: v1\nkind: List\nitems:\n" +
			"- {apiVersion: v1, kind: Secret, stringData: {C: text}, data: {B: Mw==, C: NA==}}\n": {"A": "1", "B": "*3", "C": "*text"},
		"# c\rA=1\r\ufeffB=2": {"A": "1", "B": "2"},
		"":                    {},
	} {
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if got, faults := load(t, saved, false); faults != nil || !maps.Equal(got, want) {
				t.Errorf("%q: got %q, %v", saved, got, faults)
			}
		}
	}
}

func TestFaultsNameTheLineAndNotTheValue(t *testing.T) {
	for text, want := range map[string]string{
		"A=1\nhunter2\n":            "2:1: the line is not NAME=value",
		"A=\"hunter2\n":             "1:1: the quoted value is not closed",
		"A=1\nhunter2+==\n":         "2:1: the key is not a variable name",
		"A=a #hunter2\n":            "1:1: the text from # on is read as a comment",
		"export A=hunter2 B=2\n":    "1:1: the value is taken as it is written",
		"A: [hunter2]\n":            "1:1: the value is a list or a map",
		"A: *hunter2\n":             "1:4: invalid YAML",
		"- hunter2\n":               "1:1: the document holds no variables",
		"kind: Pod\nmetadata: {}\n": "1:1: the document holds no variables",
		"apiVersion: v1\nkind: Secret\ndata:\n  A: hunter2\n": "4:3: the value is not a string, or",
		"A: ENC[AES256_GCM,data:x]\nsops: {mac: x}\n":         "vars: the file is encrypted",
	} {
		_, faults := load(t, text, true)
		if len(faults) != 1 || !strings.Contains(faults[0].Error(), want) || strings.Contains(fmt.Sprintf("%#v", faults), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, faults, want)
		}
	}
}
