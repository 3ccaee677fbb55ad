package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/mirror"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/internal/report"
)

// copyCall is one use of the copy command.
type copyCall struct {
	inventoryCall
	save, load string
	movesTags  bool
}

func (a *App) copyCommand() *cobra.Command {
	c := &copyCall{inventoryCall: inventoryCall{call: call{app: a}}}
	command := &cobra.Command{
		Use:   "copy [PATH...]",
		Short: "Copy the images that the input pulls to the mirror",
		Long: `Copy the images that the input pulls to the mirror, with every platform and
signature, and with their digests. What the mirror has is not sent again.

It reads the same input as images, and logs in as Docker, Podman or Helm would.`,
		Example: `  flux-transform copy --recursive clusters/prod --registry registry.example.com --keep-host
  flux-transform copy --recursive clusters/prod --save bundle
  flux-transform copy --load bundle --registry registry.example.com --keep-host`,
		RunE: func(command *cobra.Command, paths []string) error {
			if err := c.selectCopies(paths); err != nil {
				return err
			}
			return c.copy(command.Context())
		},
	}
	c.addInputFlags(command)
	c.flags.StringVar(&c.save, "save", "", "copy into the OCI layout in `DIR`, for a site with no route out")
	c.flags.StringVar(&c.load, "load", "", "copy what --save has put in `DIR` to the mirror")
	c.flags.BoolVar(&c.movesTags, "move-tags", false, "move a tag that the mirror has with another digest")
	c.flags.Lookup("verify-images").Hidden = true // A copy that succeeds has shown as much.
	return command
}

// selectCopies sets the call's jobs, and checks that they suit its flags.
func (c *copyCall) selectCopies(paths []string) (err error) {
	if c.load == "" {
		c.prefersTargets = true
		err = c.selectInputs(paths)
	} else { // It reads no manifests, so it needs only the settings.
		err = c.selectJobs(config.Render, paths)
		for i := 0; i < len(c.Jobs) && err == nil; i++ {
			c.Jobs[i], err = c.Jobs[i].With(c.Assignments)
		}
	}
	switch {
	case err != nil:
		return err
	case c.save != "" && c.load != "":
		return errors.New("give either --save or --load")
	case c.load != "" && (len(paths) > 0 || len(c.Jobs) > 1):
		return errors.New("--load copies all that was saved, to one mirror, so it takes no path and at most one target")
	case c.save == "" && slices.ContainsFunc(c.Jobs, needsMirror), c.load != "" && slices.ContainsFunc(c.Jobs, lacksMirror):
		return errCopyWithoutMirror
	}
	return nil
}

func (c *copyCall) copy(ctx context.Context) error {
	host, options := c.app.host(), registry.CopyOptions{MoveTags: c.movesTags}
	if host.Progress != nil {
		options.Progress = c.app.progress.ofCopies()
	}
	var copied mirror.Copied
	if c.load != "" {
		copied = mirror.Load(ctx, host, c.Jobs[0], c.load, options)
	} else {
		copied = mirror.Copy(ctx, host, c.Jobs, c.save, options)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if copied.LacksMirror {
		return errCopyWithoutMirror
	}
	// The list gives way to a report for programs.
	list := c.app.Stdout
	if c.format != "text" {
		list = c.app.Stderr
	}
	if copied.Outcomes != nil {
		if err := c.write(list, []byte(report.Copies(copied.Outcomes))); err != nil {
			return err
		}
	}
	return c.report(copied.Report, c.app.Stdout)
}

// ofCopies returns a function that shows how far a copy is.
func (p *progress) ofCopies() func(registry.Progress) {
	end := func() {}
	return func(state registry.Progress) {
		end()
		end = p.start(fmt.Sprintf("copying: %d of %d done, %s sent", state.Done, state.Total, report.Megabytes(state.Bytes)))
	}
}
