package walk

import (
	"fmt"
	"strings"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/transform"
)

const outsideFix = "pass its value (%s, %s), or leave it to Flux with %s"

var outsideTerms = []advice.Term{advice.Option("var", ""), advice.Option("secret-vars-file", ""), advice.Option("undefined", "keep")}

// Explain names the missing object in each error about an undefined variable,
// and refuses a default that such an object would override.
func (v Variables) Explain(result *transform.Result, userGaveValues bool) {
	culprit := func(name string) string {
		if from, ok := v.unknown[name]; ok {
			return fmt.Sprintf("%s sets it, and Git does not have the value", phrase(from))
		}
		names := make([]string, len(v.missing))
		for i, from := range v.missing {
			names[i] = phrase(from)
		}
		return fmt.Sprintf("it may come from %s, which is not in Git", strings.Join(names, " or "))
	}

	for i, d := range result.Diagnostics {
		if d.Rule == rules.Undefined && v.MayBeSet(d.Variable) {
			result.Diagnostics[i].Message += ": " + culprit(d.Variable)
			result.Diagnostics[i].Fix, result.Diagnostics[i].Advice = advice.Fix(outsideFix, outsideTerms...)
		}
	}
	faults, reported := fault.List(result.Diagnostics), map[string]bool{}
	for _, change := range result.Changes {
		for _, name := range change.Variables {
			_, defined := v.Values[name]
			if !defined && !reported[name] && (v.IsSetElsewhere(name) || len(v.required) > 0 && !userGaveValues) {
				reported[name] = true
				faults.Error(change.Place, rules.NotInGit, fmt.Sprintf("variable %s would get a default: %s", name, culprit(name)), outsideFix, outsideTerms...)
				faults.Last().Variable = name
			}
		}
	}
	result.Diagnostics = faults
}

// advisePostBuild replaces advice that cannot help: the user's variables and --undefined keep count only for what is not in Git.
func (v *view) advisePostBuild() {
	for i := range v.Result.Diagnostics {
		switch d := &v.Result.Diagnostics[i]; {
		case d.Advice == nil, v.Variables.MayBeSet(d.Variable):
		case d.Rule == rules.Undefined:
			d.Fix, d.Advice = fmt.Sprintf("%sset it in the postBuild of %s, give it a default (${%s:=…}), or escape it ($${%[3]s})", d.Advice.Text(), v.Folder, d.Variable), nil
		case d.Rule == rules.Required:
			d.Fix, d.Advice = d.Advice.Text()+"set it in the postBuild of "+v.Folder, nil
		case d.Rule == rules.Malformed:
			d.Fix, d.Advice = d.Advice.Text(), nil
		}
	}
}
