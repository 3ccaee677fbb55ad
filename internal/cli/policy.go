package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/policy"
)

func (a *App) policyCommand() *cobra.Command {
	call := &call{app: a, format: "text"}
	command := &cobra.Command{
		Use:   "policy",
		Short: "Print an admission policy that points every new pod at the mirror",
		Long: `Print a MutatingAdmissionPolicy and its binding, which give each new pod the images
and the pull secret that render would. They also reach the pods that operators
start and the containers that webhooks add, which no manifest names.`,
		Example: `  flux-transform policy --registry registry.example.com --keep-host --pull-secret mirror
  flux-transform policy --target prod --kube-version 1.34`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := call.selectJobs(config.Render, nil); err != nil {
				return err
			}
			settings, err := call.Jobs[0].With(call.Assignments)
			switch {
			case err != nil:
				return err
			case len(call.Jobs) > 1:
				return errors.New("a policy is for one cluster, so it takes at most one target")
			case lacksMirror(settings):
				return errors.New("policy needs a mirror: pass --registry or --mirror, or a --target that has one")
			}
			text, err := policy.YAML(settings.Images, settings.KubeVersion)
			if err != nil {
				return err
			}
			return call.write(a.Stdout, []byte(text))
		},
	}
	// These say nothing of a pod's images. They are accepted, so that one list of flags serves all commands.
	unused := []string{"image-path", "oci-sources", "http-charts", "extra-image"}
	names := append([]string{"registry", "mirror", "library", "keep-host", "skip-image", "pull-secret", "kube-version"}, unused...)
	call.addOptionsIf(command, func(option config.Option) bool { return slices.Contains(names, option.Name) })
	for _, name := range unused {
		call.flags.Lookup(name).Hidden = true
	}
	call.flags.Lookup("kube-version").Usage = "write the policy for this version of Kubernetes (default: 1.36 or later)"
	call.addConfigFlags()
	return command
}
