package chart_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/flux/chart"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/internal/job"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

var (
	lookAlikes = []string{"20261229", "412345678901", "123456789012345678", "8443", "0", "1.10", "1.5", "007", "4417e12", "true", "false", "no", "null"}
	numbers    = []string{"3", "8443", "65535", "1000000", "20261229"}
	exponent   = regexp.MustCompile(`\d(\.\d+)?e\+\d\d`)
)

// Unquoted placeholders stand in a real chart's values. The real helm must render our output as it renders the values that were meant.
func TestValuesArriveInRealCharts(t *testing.T) {
	paths, _ := filepath.Glob(testkit.Folder(t, "FLUX_TRANSFORM_CHARTS", "*", "Chart.yaml"))
	for _, path := range paths {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			spec, _ := os.ReadFile(filepath.Join("testdata", "real", filepath.Base(dir)+".yaml")) // Another chart has its defaults.
			defaults, _ := os.ReadFile(filepath.Join(dir, "values.yaml"))
			c, err := chart.Load(t.Context(), os.DirFS(dir), ".", chart.LoadOptions{})
			if err != nil {
				t.Fatal(err)
			}
			given := release(string(spec))
			leaves, random, arrived := leavesOf(string(defaults), given), rand.New(rand.NewPCG(1, 0)), 0
			for range 4 {
				arrived += checkValues(t, c, dir, given, leaves, random)
			}
			if t.Logf("%d fields show a value", arrived); arrived == 0 {
				t.Error("no value has reached the render")
			}
		})
	}
}

// leavesOf returns the strings and numbers of a chart's defaults that are in no list, and that the
// release does not set. For a chart without defaults, it returns those that the release sets.
func leavesOf(defaults, release string) (leaves []*yamledit.Node) {
	given, all := yamledit.FirstRoot(release).Get("spec", "values"), yamledit.FirstRoot(defaults)
	if all == nil || len(all.Content) == 0 {
		given, all = nil, yamledit.FirstRoot(string(given.JSON()))
	}
	for n := range all.Scalars() {
		if n.IsKey() || n.IsNull() || strings.Contains(n.Path(nil), "[") || yamledit.Read(n.Value).Type == yamledit.Bool {
			continue
		}
		if nearest, rest := given.Follow(n.Steps()); given == nil || rest != nil && nearest.Is(yamledit.Mapping) {
			leaves = append(leaves, n)
		}
	}
	return leaves
}

// checkValues sets some values at random, and returns how many fields of the render show one.
func checkValues(t *testing.T, c *chart.Chart, dir, given string, leaves []*yamledit.Node, random *rand.Rand) (arrived int) {
	t.Helper()
	variables, meant := map[string]string{}, []string{}
	written := yamledit.FirstRoot(given)
	written.Add([]string{"spec", "chart", "spec", "chart"}, filepath.Base(dir))
	written.Add([]string{"spec", "chart", "spec", "sourceRef", "kind"}, "HelmRepository")
	written.Add([]string{"spec", "chart", "spec", "sourceRef", "name"}, "charts")
	for _, i := range random.Perm(len(leaves))[:min(len(leaves), 12)] {
		name, text := fmt.Sprint("v", i), numbers[random.IntN(len(numbers))]
		literal := text
		if leaves[i].JSON()[0] == '"' {
			text = lookAlikes[random.IntN(len(lookAlikes))]
			literal = strconv.Quote(text)
		}
		// The chart must take the value at all.
		trial := yamledit.FirstRoot(strings.NewReplacer(meant...).Replace(string(written.JSON())))
		trial.Add(append([]string{"spec", "values"}, leaves[i].Steps()...), "@"+name)
		if isRendered(t, c, strings.Replace(string(trial.JSON()), `"@`+name+`"`, literal, 1)) {
			written.Add(append([]string{"spec", "values"}, leaves[i].Steps()...), "@"+name)
			variables[name], meant = text, append(meant, `"@`+name+`"`, literal)
		}
	}
	input := regexp.MustCompile(`"@(v\d+)"`).ReplaceAllString(string(written.JSON()), " $${$1} ")
	root := testkit.WriteTree(t, "-- release.yaml --\n---\n"+input)
	settings := config.Settings{
		Mode: config.Build, Path: []string{root}, Root: root, CacheDir: t.TempDir(),
		Source: map[string]string{"charts": dir}, Layers: []vars.Layer{{Inline: variables}},
	}
	settings.Charts = true
	result := job.Run(t.Context(), job.Request{Host: job.Host{Workers: pool}, Settings: settings})
	if result.Diagnostics.Failed() {
		t.Fatalf("%v\n%s\n%v", result.Diagnostics, input, variables)
	}

	literal := strings.NewReplacer(meant...).Replace(string(written.JSON()))
	want, again, got := install(t, dir, literal), install(t, dir, literal), install(t, dir, string(result.Stream))
	for path, value := range want {
		kind, text, _ := strings.Cut(value, " ")
		gotKind, gotText, _ := strings.Cut(got[path], " ")
		for _, variable := range variables {
			if len(variable) > 3 && variable != "true" && variable != "false" && strings.Contains(inDigits(gotText), variable) {
				arrived++
				break
			}
		}
		switch {
		case value != again[path], strings.Contains(path, ".checksum/"): // The chart generates it.
		case inDigits(text) != inDigits(gotText), kind == "float64" && gotKind != kind:
			t.Errorf("%s is %s, and meant is %s, for %v", path, got[path], value, variables)
		case gotKind == "string" && exponent.MatchString(gotText):
			t.Errorf("%s has an exponent, %s, for %v", path, gotText, variables)
		}
	}
	return arrived
}

// inDigits writes each exponent of a text out.
func inDigits(text string) string {
	return exponent.ReplaceAllStringFunc(text, func(number string) string {
		var value float64
		_ = json.Unmarshal([]byte(number), &value) // The pattern matches only numbers.
		return strconv.FormatFloat(value, 'f', -1, 64)
	})
}

func isRendered(t *testing.T, c *chart.Chart, release string) bool {
	t.Helper()
	r := request(t, c, release)
	r.Options = relocate.Options{ListsOnly: true}
	_, faults := chart.Render(t.Context(), pool, r)
	return !faults.Failed()
}
