package transform_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/transform"
	"github.com/flux-transform/flux-transform/transform/images"
)

func TestFaults(t *testing.T) {
	options := with("HOST", "a", "WORD", "many", "HALF", "1.5", "BYTES", "\xff")
	tests := []struct{ input, want string }{
		{configMap + "  é: é ${HOTS}\n  b: ${HOTS}\n", "in.yaml:6:8 ConfigMap/demo data[\"é\"] undefined-variable did you mean HOST?"},
		{configMap + "  a: |\n    one\n      ${U}\n", "in.yaml:8:7 ConfigMap/demo data.a undefined-variable --var U="},
		{configMap + "  a: ${U:?say who}\n", "in.yaml:6:6 ConfigMap/demo data.a required-variable --var U="},
		{configMap + "  a: ${env:HOME}\n", "in.yaml:6:6 ConfigMap/demo data.a malformed-placeholder $${env:HOME}"},
		{configMap + "  a: ${U-x}\n", "in.yaml:6:6 ConfigMap/demo data.a malformed-placeholder ${U:-x}"},
		{configMap + "  a: x ${U\n", "in.yaml:6:8 ConfigMap/demo data.a malformed-placeholder escape"},
		{configMap + "  a: ${HOST:${WORD}}\n", "in.yaml:6:6 ConfigMap/demo data.a malformed-placeholder number"},
		{configMap + "  a: ${BYTES}\n", "in.yaml:6:6 ConfigMap/demo data.a wrong-type base64"},
		{configMap + "  a: x\n  ${HOST}: y\n", "in.yaml:7:3 ConfigMap/demo data.${HOST} duplicate-key different values"},
		{deployment + "  replicas: ${HALF}\n", "in.yaml:6:13 Deployment/demo spec.replicas wrong-type an integer"},
		{deployment + "  selector: ${WORD}\n", "in.yaml:6:13 Deployment/demo spec.selector wrong-type a map"},
		{custom + "  a: [!!bool ${WORD}]\n", "in.yaml:6:7 Widget/demo spec.a[0] wrong-type true or false"},
		{"a: b\n---\nc: d\n e: f\n", "in.yaml:4:3   yaml-syntax indentation"},
		{"a: b\nc: \"open\nd: e\n", "in.yaml:2:4   yaml-syntax quotes"},
		{"a:\n  - b\n  c: d\n", "in.yaml:3:3   yaml-syntax indentation"},
		{"a: b\nc: *nowhere\n", "in.yaml:2:4   yaml-syntax quotes"},
		{"a: b\nc: caf\xe9\n", "in.yaml:2:7   yaml-syntax quotes"},
		{"a: &x [*x]\n", "in.yaml:1:8   yaml-syntax quotes"},
	}
	for _, test := range tests {
		result := run(t, options, test.input)
		if len(result.Diagnostics) != 1 || result.Files != nil {
			t.Errorf("%q: got %v, want one error and no output", test.input, result.Diagnostics)
			continue
		}
		d := result.Diagnostics[0]
		hint, ok := strings.CutPrefix(test.want, fmt.Sprintf("%s %s %s %s ", d.Position(), d.Object, d.Field, d.Rule))
		if !ok || !strings.Contains(d.Fix, hint) || !strings.Contains(test.input, d.Source) || d.Source == "" {
			t.Errorf("got %#v, want %s", d, test.want)
		}
	}
}

func TestInvisibleCausesAreNamed(t *testing.T) {
	for input, want := range map[string]string{"a:\n\tb: c\n": "a tab", "a:\u00a0b\nc: d\n": "no-break space", "a: 1\r---\rb: 2\r": "LF or CRLF"} {
		if err := run(t, transform.Options{}, input).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", input, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := range 12 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	tests := []struct {
		name, input string
		limits      transform.Limits
	}{
		{name: "nodes", input: bomb.String()},
		{name: "depth", input: strings.Repeat("[", 600) + strings.Repeat("]", 600)},
		{name: "depth", input: strings.Repeat("[", 20_000)},
		{name: "placeholderDepth", input: "a: " + strings.Repeat("${U:=", 33) + strings.Repeat("}", 33)},
		{name: "outputBytes", input: "a: ${V//a/${V//a/${V//a/${V}}}}"},
		{name: "outputBytes", input: "a: ${V}\nb: ${V}\nc: ${V}\n", limits: transform.Limits{OutputBytes: 1500}},
		{name: "documentBytes", input: "a: 0123456789", limits: transform.Limits{DocumentBytes: 10}},
		{name: "fileBytes", input: "a: 0123456789", limits: transform.Limits{FileBytes: 10}},
		{name: "treeBytes", input: "a: 0123456789", limits: transform.Limits{TreeBytes: 10}},
	}
	for _, test := range tests {
		options := with("V", strings.Repeat("a", 1000))
		options.Limits = test.limits
		if result := run(t, options, test.input); rulesOf(result) != "limit" || !strings.Contains(result.Err().Error(), test.name) {
			t.Errorf("%s: got %v", test.name, result.Diagnostics)
		}
	}
	options := with("V", "a")
	options.Limits.Depth = 700
	checkMarked(t, options, strings.Repeat("[", 600)+"«${V}→a»"+strings.Repeat("]", 600))
}

func TestSecretValuesStayOutOfFindings(t *testing.T) {
	options := transform.Options{
		Variables:   map[string]transform.Variable{"S": {Value: "hunter2", Secret: true}, "N": {Value: "00770077", Secret: true}},
		RepairTypes: true,
		Images:      images.Options{Registry: "mirror.test"},
	}
	result := run(t, options, pod+`  priority: ${S^^}
  a: ${N}
  b: ${U:?${S}}
  ${S}: {c: ${U2}}
  ${S:0}: d
  e: hunter2 ${U3}
  containers: [{image: "${S:0:6}:1"}, {image: "not valid ${S}"}]
  f: |
    image: quay.io/${S:1}/x:1
    g: h
---
apiVersion: v1
kind: Secret
data: {a: ${S}}
stringData: {pin: 990099, url: "literal-${N}"}
---
kind: Secret
stringData: {a: "literal
`)
	encoded, err := json.Marshal(result)
	if err != nil || len(result.Diagnostics) != 9 || len(result.Images) != 3 {
		t.Fatalf("%v: got %s and %d images", err, rulesOf(result), len(result.Images))
	}
	for _, secret := range []string{"unter", "770077", "258111", "990099", "literal"} {
		if strings.Contains(strings.ToLower(string(encoded)), secret) {
			t.Errorf("%q is in %s", secret, encoded)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]transform.Options{
		"error, empty or keep": {Undefined: "skip"},
		"not a variable name":  with("a-b", ""),
		"negative":             {Limits: transform.Limits{Depth: -1}},
		"KIND:PATH":            {Images: images.Options{ImagePath: []string{"spec.image"}}},
	} {
		if _, err := transform.New(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
