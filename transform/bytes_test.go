package transform_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/flux-transform/flux-transform/transform"
)

func TestOnlyTheNeededBytesChange(t *testing.T) {
	options := with("N", "3", "W", "word", "PEM", "a\nb\n", "L", "[x]")
	for name, text := range map[string]string{
		"escapes stay":          configMap + `  a: "\u00e9\t«${W}→word» \x41"`,
		"folded quotes stay":    configMap + "  a: \"one\n    «${W}→word» \\\n    two\"\n",
		"folded plain stays":    configMap + "  a: one\n    «${W}→word»\n\n    two\n",
		"folded block stays":    configMap + "  a: >-\n    one\n    «${W}→word»\n  b: c\n",
		"placeholder is folded": configMap + "  a: «${U:=one\n    two}→one two»\n",
		"explicit indentation":  configMap + "  a: |2\n      deep «${W}→word»\n    flat\n",
		"embedded file":         configMap + "  a: |\n    ca: |\n      «${PEM}→a\n      b\n»\n    next: «${N}→3»\n",
		"block keeps its feeds": configMap + "  a: |«→+» # cert\n    «${PEM}→a\n    b\n»\n  b: c\n",
		"structure in default":  configMap + "  a: «${U:=x: y #z}→\"x: y #z\"»\n",
		"flow key and value":    configMap + "  {«${W}→word»: «${W}→word», b: c}\n",
		"directive and markers": "%YAML 1.2\n--- # ${U}\n" + configMap + "  a: «${W}→word»\n...\n---\n---\n# end\n",
		"joined files":          "\ufeff" + configMap + "  a: «${W}→word»\n---\n\ufeff" + configMap + "  a: «${N}→\"3\"»\n",
		"JSON": "{\n\t\"apiVersion\": \"apps/v1\", \"kind\": \"Deployment\",\n\t\"metadata\": {\"name\": \"\\ud83d\\ude00\\/«${W}→word»\", " +
			"\"namespace\": «${W}→\"word\"»},\n\t\"spec\": {\"replicas\":«\"${N}\"→3», \"x\": «${L}→[\"x\"]»}\n}",
		"alias of one type":  configMap + "  a: &x «${N}→\"3\"»\n  b: *x\n",
		"alias of two types": deployment + "  replicas: &x «${N}→3»\n  selector: {matchLabels: {a: «*x→\"3\"»}}\n  minReadySeconds: *x\n",
		"anchor redefined":   configMap + "  a: &x «${N}→\"3\"»\n  b: &x «${W}→word»\n  c: *x\n",
		"merge key": "apiVersion: v1\nkind: ConfigMap\nx: &base\n  a: «${N}→3»\n  b: two words\n" +
			"data:\n  <<: «*base→{a: \"3\", b: two words}»\n  c: d\ny:\n  <<: [*base]\n",
		"SOPS among others": configMap + "  a: ${U}\nsops: {mac: x}\n---\n" + configMap + "  a: «${W}→word»\n",
		"opt-out by label":  "apiVersion: v1\nkind: X\nmetadata: {labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}\na: $$${U}\n",
		"mutation token": "apiVersion: v1\nkind: X\nmetadata:\n  annotations:\n    config.kubernetes.io/apply-time-mutation: |\n" +
			"      - {targetPath: $.a, token: '${cache-ip}'}\na: ${cache-ip}/«${W}→word»\n",
		"own env": pod + "  containers:\n  - env: [{name: U}]\n    args: ['${U:-x} ${U[0]} «${W}→word»']\n",
	} {
		t.Run(name, func(t *testing.T) {
			checkMarked(t, options, text)
			checkMarked(t, options, strings.ReplaceAll(text, "\n", "\r\n"))
		})
	}
}

func TestUTF16BecomesUTF8(t *testing.T) {
	input, want := marked(configMap + "  é: «${N}→\"3\"»\n")
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(input)
	if err != nil {
		t.Fatal(err)
	}
	if got := render(t, with("N", "3"), encoded); got != want {
		t.Errorf("got %q", got)
	}
}

func TestNothingHappensWithoutVariables(t *testing.T) {
	checkMarked(t, transform.Options{}, configMap+"  a: [${U:=x}, $$, '${a.b}']\n")
}

func TestUndefinedModes(t *testing.T) {
	options := with("D", "a$$b${c}$d", "END", "x$", "W", "word")
	options.Undefined = transform.UndefinedKeep
	checkMarked(t, options, deployment+`  replicas: ${U:=1}
  a: ${U:=${W}} $$ ${a.b} ${ «${W}→word»
  b: «${D}→a$$$$b$${c}$d»
  c: «${END}→x$$»${U}
  d: [«${U}→"${U}"»]
`)
	options.Undefined = transform.UndefinedEmpty
	checkMarked(t, options, configMap+"  a: x«${U}${U^^}→»y\n")
}

func TestSeal(t *testing.T) {
	const key, head = "kustomize.toolkit.fluxcd.io/substitute", "apiVersion: v1\nkind: X\n"
	options := with("W", "word")
	options.Seal = true
	for name, text := range map[string]string{
		"nothing left":     head + "a: «${W}→word» # ${U}\n",
		"no annotations":   head + "metadata:\n  name: a # kept«→\n  annotations:\n    " + key + ": disabled»\na: «$$→$»{U}\n",
		"some annotations": head + "metadata:\n  annotations:\n    «→" + key + ": disabled\n    »b: |\n      c\na: «$$→$»{U}\n",
		"null annotations": head + "metadata:\n  annotations:«→ {" + key + ": disabled}»\na: «$$→$»{U}\n",
		"enabled":          head + "metadata:\n  annotations:\n    " + key + ": «enabled→disabled»\na: «$$→$»{U}\n",
		"shared with a template": head + "metadata:\n  annotations: &a {«→" + key + ": disabled, »b: c}\n" +
			"template: «*a→{b: c}»\na: «$$→$»{U}\n",
		"JSON": `{"kind": "X", "metadata": {«→"annotations": {"` + key + `": "disabled"}»}, "a": "«$$→$»{U}"}`,
	} {
		t.Run(name, func(t *testing.T) {
			checkMarked(t, options, text)
			_, sealed := marked(text)
			checkMarked(t, options, sealed)
		})
	}
}

func TestSealedObjectsNeedNoEscapes(t *testing.T) {
	options := with("V", "$$")
	options.Undefined, options.Seal = transform.UndefinedKeep, true
	checkMarked(t, options, "kind: X\nmetadata: {«→annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}»}\na: ${U} «$$ ${V}→$ $$»\n")
}

func TestRepairTypes(t *testing.T) {
	checkMarked(t, transform.Options{RepairTypes: true},
		configMap+"  a: «1.10→\"1.10\"»\n  b: «no→\"no\"»\n  c:\n  d: ${U}\nimmutable: true\n")
}
