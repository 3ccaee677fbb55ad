package lint_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/lint"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/worker"
)

var pool = worker.NewPool(1)

func TestMain(m *testing.M) {
	job.ServeWorker()
	defer pool.Close()
	m.Run()
}

// repository takes more fields for the spec of a Kustomization, and the object that this applies.
const repository = `-- cluster/app.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app, namespace: flux-system}
spec: {path: app, sourceRef: {kind: GitRepository, name: flux-system}, %s}
-- app/object.yaml --
%s
`

func TestFindings(t *testing.T) {
	const (
		configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: "
		named     = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${A}\n"
		optOut    = "  annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}"
		outside   = "postBuild: {substituteFrom: [{kind: Secret, name: elsewhere}]}"
	)
	with := func(value string) string { return "postBuild: {substitute: {A: " + value + "}}" }
	for name, test := range map[string]struct{ spec, object, ignore, want string }{
		"Flux gives what was meant":       {with("text"), configMap + "${A}", "", ""},
		"it retypes a string":             {with("'1.10'"), configMap + "'${A}'", "", "error " + rules.FluxChangesValue},
		"the value breaks the YAML":       {with("'a: b: c'"), configMap + "${A}", "", "error " + rules.FluxFails},
		"a variable is undefined":         {with("text"), configMap + "${B}", "", "error " + rules.Undefined},
		"it has a default":                {with("text"), configMap + "${B:=text}", "", ""},
		"it is escaped":                   {with("text"), configMap + "$${B}", "", ""},
		"it is a script's":                {with("text"), configMap + "|\n    cd /\n    echo ${B}", "", "error " + rules.Unescaped},
		"it may be set outside Git":       {outside, configMap + "${B}", "", ""},
		"it is in base64":                 {with("text"), "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: JHtBfQ==}}", "", "error " + rules.Hidden},
		"nothing substitutes a name":      {"prune: true", named, "", "error " + rules.NotSubstituted},
		"nothing substitutes a free text": {"prune: true", configMap + "${A}", "", ""},
		"the object opts out":             {with("text"), named + optOut, "", "error " + rules.NotSubstituted},
		"a variable is no string":         {with("1"), configMap + "text", "", "error " + rules.WrongType},
		"its own spec names its variable": {with("text") + ", serviceAccountName: '${A}'", configMap + "text", "", "error " + rules.NotSubstituted},
		"its own spec names another":      {with("text") + ", serviceAccountName: '${B}'", configMap + "text", "", ""},
		"a finding is accepted":           {with("'1.10'"), configMap + "'${A}'", rules.FluxChangesValue, ""},
		"another rule is accepted":        {with("'1.10'"), configMap + "'${A}'", rules.Undefined, "error " + rules.FluxChangesValue},
	} {
		root := testkit.WriteTree(t, fmt.Sprintf(repository, test.spec, test.object))
		settings := config.Settings{Mode: config.Recursive, Path: []string{filepath.Join(root, "cluster")}, Root: root}
		settings.Ignore = strings.Fields(test.ignore)
		result := lint.Run(t.Context(), job.Request{Host: job.Host{Workers: pool}, Settings: settings})
		var got []string
		for _, d := range result.Diagnostics {
			got = append(got, fmt.Sprintf("%s %s", d.Severity, d.Rule))
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %v, want %q", name, result.Diagnostics, test.want)
		}
	}
}
