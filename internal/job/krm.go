package job

import (
	"github.com/flux-transform/flux-transform/internal/core/rules"
	"github.com/flux-transform/flux-transform/internal/core/yamledit"
	"github.com/flux-transform/flux-transform/internal/input/config"
	"github.com/flux-transform/flux-transform/internal/input/krm"
	"github.com/flux-transform/flux-transform/internal/input/tree"
	"github.com/flux-transform/flux-transform/internal/output/fault"
	"github.com/flux-transform/flux-transform/transform"
)

// Function runs as a KRM function on standard input. The flags win over its
// functionConfig. Its Stream is the list with results, also if the run failed.
func Function(flags []config.Assignment, host Host) (*Outcome, error) {
	settings, err := config.Settings{}.With(flags)
	if err != nil {
		return nil, err
	}
	o := &Outcome{Settings: settings}
	data, ok := tree.ReadAll(tree.StdinName, host.Stdin, settings.Limits, &o.Diagnostics)
	if !ok {
		return o, nil
	}
	text := yamledit.Decode(data)
	list, err := krm.Parse(text, tree.DocumentLimits(o.Settings.Limits))
	if err != nil {
		o.Diagnostics.Error(fault.In(tree.StdinName), rules.KRM, "cannot read the input: "+err.Error(), "")
	}
	if list == nil {
		return o, nil
	}

	if settings, o.Diagnostics = config.FromFunctionConfig(tree.StdinName, list.Config()); o.Diagnostics == nil {
		if o.Settings, err = settings.With(flags); err != nil {
			return nil, err
		}
		if transformer := o.transformer(o.options(host), host); transformer != nil && list.HasItems() {
			result := transformer.Stream(tree.StdinName, []byte(text))
			if o.add(result); !o.Diagnostics.Failed() {
				text = string(result.Files[0].Data)
			}
		}
	}
	if o.Stream, err = list.WithResults(text, o.Diagnostics); err != nil {
		o.Diagnostics.Error(transform.Place{}, rules.KRM, "cannot add the results: "+err.Error(), "")
	}
	return o, nil
}
