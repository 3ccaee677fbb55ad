package generate

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	"github.com/gosimple/slug"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/worker"
)

// Templates runs the templates of a ResourceSet in a worker, since one can loop or grow without end.
var Templates = worker.NewFunction("resource-set", execute)

// Execution is each template, run with each set of inputs.
type Execution struct {
	Templates []string
	// Inputs are JSON maps.
	Inputs [][]byte
	// Seed decides what stands in for a random number.
	Seed int
	// MaxBytes bounds all texts together.
	MaxBytes int
}

// Executed has a text for each set of inputs and each template, in that order, or the first failure.
type Executed struct {
	Texts []string
	// Error is about the template of the index Failed, at a Line of it that may be zero.
	Error        string
	Failed, Line int
	IsTooLarge   bool
}

// templateValue is what a template can be given.
type templateValue = any

func execute(e Execution) (Executed, error) {
	slug.MaxLength = 63 // A slug is for the value of a label. It is cut at a whole word.
	var inputs map[string]templateValue
	// The hermetic functions read neither the environment nor the network.
	functions := sprig.HermeticTxtFuncMap()
	maps.Copy(functions, template.FuncMap{
		"inputs": func() map[string]templateValue { return inputs }, "slugify": slug.Make, "toYaml": toYAML, "mustToYaml": toYAML,
		// These would make one run differ from the next.
		"randInt": func(low, high int) int { return low + e.Seed%max(1, high-low) }, "keys": sortedKeys, "values": sortedValues,
		"bool": func(value templateValue) (bool, error) { return strconv.ParseBool(fmt.Sprint(value)) },
	})
	templates := make([]*template.Template, len(e.Templates))
	for i, text := range e.Templates {
		var err error
		if templates[i], err = template.New("").Delims("<<", ">>").Funcs(functions).Option("missingkey=error").Parse(text); err != nil {
			return failure(i, err), nil
		}
	}
	var result Executed
	for _, encoded := range e.Inputs {
		inputs = nil
		if err := json.UnmarshalCaseSensitivePreserveInts(encoded, &inputs); err != nil {
			return result, err
		}
		for i, t := range templates {
			var text strings.Builder
			if err := t.Execute(&text, nil); err != nil {
				return failure(i, err), nil
			}
			e.MaxBytes -= text.Len()
			if e.MaxBytes < 0 {
				return Executed{Failed: i, IsTooLarge: true}, nil
			}
			result.Texts = append(result.Texts, text.String())
		}
	}
	return result, nil
}

// templateError matches how text/template starts its errors, which have no field for the line.
var templateError = regexp.MustCompile(`^template: :(\d+)(?::\d+)?: (?:executing "" )?`)

func failure(index int, err error) Executed {
	failed := Executed{Failed: index, Error: templateError.ReplaceAllString(err.Error(), "")}
	if match := templateError.FindStringSubmatch(err.Error()); match != nil {
		failed.Line, _ = strconv.Atoi(match[1]) // Without a line, the template's start is named.
	}
	return failed
}

func toYAML(value templateValue) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

func sortedKeys(all ...map[string]templateValue) (keys []string) {
	for _, entries := range all {
		keys = append(keys, slices.Sorted(maps.Keys(entries))...)
	}
	return keys
}

func sortedValues(entries map[string]templateValue) (sorted []templateValue) {
	for _, key := range sortedKeys(entries) {
		sorted = append(sorted, entries[key])
	}
	return sorted
}
