package job

import (
	"context"
	"errors"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/imagescan"
	"github.com/flux-transform/flux-transform/internal/krm"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// Function runs as a KRM function on standard input. The flags win over its
// functionConfig. Its Stream is the list with results, also if the run failed. An error is a wrong call.
func Function(ctx context.Context, host Host, flags []config.Assignment) (*Result, error) {
	settings, err := config.Settings{}.With(flags)
	if err != nil {
		return nil, err
	}
	if settings.VerifyImages {
		return nil, errors.New("--verify-images needs the network, which a KRM function does not use: use `flux-transform build --verify-images`")
	}
	if settings.Strict || settings.ExtraImage != nil {
		return nil, errors.New("--strict and --extra-image are about a whole cluster, which a KRM function does not see: use --strict-images, or `flux-transform build`")
	}
	result := &Result{}
	data, ok := tree.ReadAll(tree.StdinName, host.Stdin, settings.Limits, &result.Diagnostics)
	if !ok {
		return result, nil
	}
	text := yamledit.Decode(data)
	list, err := krm.Parse(text, tree.DocumentLimits(settings.Limits))
	if err != nil {
		result.Diagnostics.Error(fault.In(tree.StdinName), rules.KRM, "cannot read the input: "+err.Error(), "")
	}
	if list == nil {
		return result, nil
	}
	settings, result.Diagnostics = config.FromFunctionConfig(tree.StdinName, list.Config())
	if result.Diagnostics == nil {
		if settings, err = settings.With(flags); err != nil {
			return nil, err
		}
		options := LoadOptions(Request{Host: host, Settings: settings}, &result.Diagnostics)
		if list.HasItems() {
			transformed := fault.Transform(ctx, []transform.File{{Name: tree.StdinName, Data: []byte(text), Handling: transform.Force}}, options)
			result.add(transformed)
			if !result.Diagnostics.Failed() {
				result.Settings = settings
				result.checkCollisions("", &imagescan.Collisions{})
			}
			if !result.Diagnostics.Failed() {
				text = string(transformed.Files[0].Data)
			}
		}
	}
	if result.Stream, err = list.WithResults(text, result.Diagnostics); err != nil {
		result.Diagnostics.Error(transform.Place{}, rules.KRM, "cannot add the results: "+err.Error(), "")
	}
	return result, nil
}
