package postbuild

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/stockflux"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/schema"
)

const render = "render with flux-transform"

// compare reports a scalar to which Flux gives another value than it has in the transform's output.
func (l *linter) compare(n, transformed *yamledit.Node) {
	isSecret := false
	given, err := stockflux.Substitute(n.Value, n.Parent().Is(yamledit.Sequence), func(name string) (string, bool) {
		isSecret = isSecret || l.Variables.Values[name].Secret
		return l.Variables.Values[name].Value, true
	})
	meant, _ := stockflux.Canonical(transformed.String()) // It has just been parsed.
	if l.isAlike(n, given, meant) {
		return
	}

	var inner *yamledit.Node
	var givenText string
	// The transform types the text of a patch as YAML, and that of an entry which a HelmRelease reads. Then only its meaning counts.
	if json.Unmarshal([]byte(given), &givenText) == nil && err == nil {
		theirs, ours, isYAML := l.differenceInText(givenText, transformed)
		if isYAML && ours == nil {
			return
		} else if isYAML {
			inner, given, meant = ours, string(theirs.JSON()), string(ours.JSON())
		}
	}
	// The text around a placeholder in a Secret is secret too.
	isSecret = isSecret || kube.TypeOf(n.Root()).IsCore("Secret") && (!strings.HasPrefix(n.Value, "${") || !strings.HasSuffix(n.Value, "}"))
	showGiven, showMeant := describe(given, meant, isSecret), describe(meant, given, isSecret)
	if err != nil {
		l.report(n, kustomize.WholeNode, rules.FluxFails, fmt.Sprintf("Flux fails%s, since the value breaks the YAML; meant is %s", l.context(), showMeant), quoteFix(n))
		return
	}
	cause, fix := diagnose(n, given, meant)
	if inner != nil {
		cause, fix = diagnoseInText(n, inner)
		cause = l.Secrets.Redact(cause)
	}
	l.report(n, kustomize.WholeNode, rules.FluxChangesValue, fmt.Sprintf("%s%s: it gives %s; meant is %s", cause, l.context(), showGiven, showMeant), fix)
}

// diagnose says why Flux gives another value than was meant, and how to fix that. Both values are JSON.
func diagnose(n *yamledit.Node, given, meant string) (cause, fix string) {
	var givenText, meantText string
	givenIsText := given != "null" && json.Unmarshal([]byte(given), &givenText) == nil
	meantIsText := meant != "null" && json.Unmarshal([]byte(meant), &meantText) == nil
	switch {
	case !meantIsText:
		return "Flux reads the value otherwise", "write the variable's value as JSON would, or " + render
	case strings.Count(meantText, "\n") > strings.Count(givenText, "\n"):
		return "Flux drops the line feeds", `write the value on one line, in double quotes and with \n, or as base64 under data; or ` + render
	case strings.Contains(meantText, " #") && !strings.Contains(givenText, " #"):
		return `Flux cuts the value at " #"`, quoteFix(n)
	case !givenIsText:
		return "Flux retypes the string", quoteFix(n)
	default:
		return "Flux changes the text", render
	}
}

// diagnoseInText is diagnose for a value of the YAML that a scalar holds. Flux keeps the quotes there.
func diagnoseInText(text, meant *yamledit.Node) (cause, fix string) {
	cause, fix = "Helm gets another value for "+cmp.Or(meant.Path(meant.Root()), "the values"), "put the placeholder in quotes within the text, or "+render
	if kube.IsPatchText(text) {
		cause = "the patch has another value for " + cmp.Or(strings.Join(kube.StepsInObject(meant), "."), "its object")
	}
	if !meant.IsString() {
		fix = "give the placeholder no quotes within the text, and write its value as JSON would; or " + render
	}
	return cause, fix
}

func quoteFix(n *yamledit.Node) string {
	written := n.Value
	if len(written) > maxShown || !strings.HasPrefix(written, "${") || strings.Count(written, "${") > 1 || !strings.HasSuffix(written, "}") || strings.Contains(written, ":") {
		written = "…"
	}
	return fmt.Sprintf(`quotes in the YAML do not reach Flux: write ${quote}%s${quote} and define quote as '"'; or %s`, written, render)
}

// maxShown bounds a value in a message, in characters.
const maxShown = 60

// describe shows a JSON value; of a long one, the part where it starts to differ from the other.
func describe(value, other string, isSecret bool) string {
	kind := "the number "
	switch {
	case value == "null":
		return value
	case strings.HasPrefix(value, `"`):
		kind = "the string "
	case value == "true", value == "false":
		kind = "the boolean "
	case strings.HasPrefix(value, "["):
		kind = "the list "
	case strings.HasPrefix(value, "{"):
		kind = "the map "
	}
	if isSecret {
		return "a secret " + strings.TrimSpace(strings.TrimPrefix(kind, "the "))
	}

	readable := strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")
	ours, theirs := []rune(readable.Replace(value)), []rune(readable.Replace(other))
	same := 0
	for same < min(len(ours), len(theirs)) && ours[same] == theirs[same] {
		same++
	}
	if start := same - maxShown/2; len(ours) > maxShown && start > 0 {
		ours = append([]rune("…"), ours[start:]...)
	}
	if len(ours) > maxShown {
		ours = append(ours[:maxShown], '…')
	}
	return kind + string(ours)
}

// isAlike reports whether two values in JSON mean the same at n. A key becomes a string whatever its type, and a quantity may be a number or a string.
func (l *linter) isAlike(n *yamledit.Node, given, meant string) bool {
	return given == meant || `"`+given+`"` == meant && (n.IsKey() || typeOf(n, l.Options.Schemas).Kind() == schema.IntOrString)
}

// differenceInText is firstDifference for the YAML in a patch or in an entry of values. It returns false if the two texts are no such YAML.
func (l *linter) differenceInText(given string, meant *yamledit.Node) (inGiven, inMeant *yamledit.Node, isYAML bool) {
	isPatch := kube.IsPatchText(meant)
	if !isPatch && !isEntry(meant) {
		return nil, nil, false
	}
	theirs, ours := yamledit.Roots(given, yamledit.DefaultLimits()), []*yamledit.Node{}
	for _, source := range yamledit.Split(meant.Text()) {
		if document, err := meant.ParseEmbedded(source); err == nil && document.Root != nil {
			ours = append(ours, document.Root)
		}
	}
	isYAML = len(ours) > 0 && len(ours) == len(theirs) && (isPatch || len(ours) == 1 && ours[0].Is(yamledit.Mapping) && theirs[0].Is(yamledit.Mapping))
	for i := 0; isYAML && i < len(ours) && inMeant == nil; i++ {
		inGiven, inMeant = l.firstDifference(theirs[i], ours[i])
	}
	return inGiven, inMeant, isYAML
}

// isEntry reports whether n is an entry of a ConfigMap or a Secret. In a patch or a template, only values.yaml is known for one.
func isEntry(n *yamledit.Node) bool {
	t := kube.TypeOf(n.Root())
	return (t.IsCore("ConfigMap") || t.IsCore("Secret")) && n.Parent().Parent() == n.Root() || n.Key().Text() == kube.DefaultValuesKey
}

// firstDifference returns the first two nodes that differ in two trees, or nil.
func (l *linter) firstDifference(given, meant *yamledit.Node) (inGiven, inMeant *yamledit.Node) {
	if given.Kind == meant.Kind && given.Kind != yamledit.Scalar && len(given.Content) == len(meant.Content) {
		for i := 0; i < len(given.Content) && inMeant == nil; i++ {
			inGiven, inMeant = l.firstDifference(given.Content[i], meant.Content[i])
		}
		return inGiven, inMeant
	}
	if l.isAlike(meant, string(given.JSON()), string(meant.JSON())) {
		return nil, nil
	}
	if inGiven, inMeant, isYAML := l.differenceInText(given.Text(), meant); isYAML {
		return inGiven, inMeant
	}
	return given, meant
}
