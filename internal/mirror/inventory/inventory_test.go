package inventory

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/flux/proof"
	"github.com/flux-transform/flux-transform/transform"
)

func TestChartsInOCIRepositories(t *testing.T) {
	repository := func(namespace, url string) string {
		return fmt.Sprintf("---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: r, namespace: %q}, spec: {type: oci, url: %q}}\n", namespace, url)
	}
	ours := repository("a", "oci://o.test/charts")
	for name, c := range map[string]struct{ repositories, version, named, warning string }{
		"an exact version":        {ours, "1.2.3", "o.test/charts/web:1.2.3", ""},
		"a pre-release":           {ours, "v1.2.3-main", "o.test/charts/web:v1.2.3-main", ""},
		"build metadata":          {ours, "1.2.3+a", "o.test/charts/web:1.2.3_a", ""},
		"two numbers are a range": {ours, "1.2", "", "its version is a range"},
		"a wildcard":              {ours, "1.2.x", "", "its version is a range"},
		"the namespace decides":   {repository("b", "oci://other.test/charts") + ours, "1.2.3", "o.test/charts/web:1.2.3", "no release in the input uses it"},
		"no namespace yet":        {repository("", "oci://o.test/charts/"), "1.2.3", "o.test/charts/web:1.2.3", ""},
		"no repository":           {"", "1.2.3", "", "its HelmRepository is not in the input"},
		"not a registry":          {repository("a", "https://o.test"), "1.2.3", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var settings config.Settings
			settings.Images.Registry, settings.Images.KeepHost, settings.Images.OCISources = "m.test", true, true
			text := c.repositories + "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: a}, " +
				"spec: {chart: {spec: {chart: web, version: '" + c.version + "', sourceRef: {kind: HelmRepository, name: r}}}}}\n"
			result := fault.Transform(t.Context(), []transform.File{{Name: "a.yaml", Data: []byte(text)}}, settings.Options)
			in := Of(Job{Settings: settings, Outputs: result.Files, Images: result.Images}, proof.Outcome{})
			var named []string
			for _, image := range in.Named() {
				named = append(named, strings.TrimPrefix(image.Mirror, "m.test/"))
			}
			warnings := in.Unnamed("is not copied")
			if strings.Join(named, " ") != c.named || len(warnings) != min(len(c.warning), 1) || !strings.Contains(fmt.Sprint(warnings), c.warning) {
				t.Errorf("got %q and %v", named, warnings)
			}
		})
	}
}

func TestCopyAdvice(t *testing.T) {
	for _, c := range []struct {
		settings      config.Settings
		options, want string
	}{
		{config.Settings{Path: []string{"a", "b c"}}, "registry=m.test verify-images=true", "a 'b c' --registry m.test`"},
		{config.Settings{Path: []string{"a"}, Mode: config.Build}, "root=. keep-host=true output=out", "a --build --keep-host --root .`"},
		{config.Settings{Path: []string{"a"}, Name: "prod"}, "recursive=true root=. charts=true", "--target prod --charts`"},
		{config.Settings{}, "recursive=true source=https://u:hunter2@g.test/r=dir", "--recursive --source "},
		{config.Settings{}, "mirror=b.test=m.test mirror=a.test=m.test skip-image=x* skip-image=y", "--mirror a.test=m.test --mirror b.test=m.test --skip-image 'x*' --skip-image y`"},
		{config.Settings{}, "var=A=hunter2 undefined=keep", "--undefined keep`, with the same variables"},
	} {
		var assignments []config.Assignment
		for word := range strings.FieldsSeq(c.options) {
			name, value, _ := strings.Cut(word, "=")
			option, _ := config.OptionNamed(name)
			assignments = append(assignments, config.Assignment{Option: option, Value: value})
		}
		settings, err := c.settings.With(assignments)
		if got := copyAdvice(settings); err != nil || !strings.HasPrefix(got, "run `flux-transform copy "+c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s and %v", c.options, got, err)
		}
	}
}
