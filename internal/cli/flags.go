package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/report"
)

const (
	groupAnnotation = "group"
	generalGroup    = config.Group("General")
)

var allGroups = []config.Group{
	config.VariableOptions, config.RepairOptions, config.ImageOptions, config.InputOptions,
	config.BuildOptions, config.ClusterOptions, config.RelinkOptions, config.ReportOptions, config.OutputOptions, config.LimitOptions,
}

// optionFlag records its values, which are applied to each job once the config file has been read.
type optionFlag struct {
	option config.Option
	into   *[]config.Assignment
}

func (f optionFlag) Set(value string) error {
	*f.into = append(*f.into, config.Assignment{Option: f.option, Value: value})
	return nil
}

func (f optionFlag) String() string { return "" }

func (f optionFlag) Type() string { return cmp.Or(f.option.Argument, "bool") }

func setGroup(flag *pflag.Flag, group config.Group) {
	flag.Annotations = map[string][]string{groupAnnotation: {string(group)}}
}

func offer(command *cobra.Command, name string, choices []string) {
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

// addOptions adds a flag for each option of the groups.
func (c *call) addOptions(command *cobra.Command, groups ...config.Group) {
	c.addOptionsIf(command, func(option config.Option) bool { return slices.Contains(groups, option.Group) })
}

func (c *call) addOptionsIf(command *cobra.Command, isWanted func(config.Option) bool) {
	c.flags = command.Flags()
	c.flags.SortFlags = false
	for _, option := range config.Options() {
		if !isWanted(option) {
			continue
		}
		flag := c.flags.VarPF(optionFlag{option, &c.assignments}, option.Name, map[string]string{"output": "o"}[option.Name], option.Usage)
		if option.Argument == "" {
			flag.NoOptDefVal = "true"
		}
		setGroup(flag, option.Group)
		if option.Choices != nil {
			offer(command, option.Name, option.Choices)
		}
	}
}

// addFlags is addOptions, with the flags for the config file and the report.
func (c *call) addFlags(command *cobra.Command, groups ...config.Group) {
	c.addOptions(command, groups...)
	if slices.Contains(groups, config.OutputOptions) {
		c.flags.BoolVar(&c.check, "check", false, "write nothing; print the diff against the output folder, and fail if there is one")
		c.flags.BoolVar(&c.explain, "explain", false, "list each change with its rule, and each image that was left")
		c.flags.BoolVar(&c.preCommit, "pre-commit", false, "act as a Git hook: fail if a file was written, is not in the commit, or would hold a secret")
		for _, name := range []string{"check", "explain", "pre-commit"} {
			setGroup(c.flags.Lookup(name), config.OutputOptions)
		}
	}
	c.addFormat(command)
	c.addConfigFlags()
}

func (c *call) addConfigFlags() {
	c.flags.StringVar(&c.configPath, "config", config.FileName, "read settings from `FILE`; with an empty name, from none")
	c.flags.StringArrayVar(&c.targets, "target", nil, "use the config file's target of this `NAME`")
}

func (c *call) addFormat(command *cobra.Command) {
	c.flags.StringVar(&c.format, "format", "text", "write the report in a `FORMAT`: "+strings.Join(report.Names(), ", "))
	offer(command, "format", report.Names())
}

// usage prints a command's flags group by group.
func usage(command *cobra.Command) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n", command.UseLine())
	if command.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "  %s COMMAND\n\nCommands:\n", command.CommandPath())
		for _, sub := range command.Commands() {
			fmt.Fprintf(&text, "  %-11s %s\n", sub.Name(), sub.Short)
		}
	}
	if command.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", command.Example)
	}
	for _, group := range append(slices.Clone(allGroups), generalGroup) {
		flags := &pflag.FlagSet{}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if own := flag.Annotations[groupAnnotation]; slices.Contains(own, string(group)) || own == nil && group == generalGroup {
				flags.AddFlag(flag)
			}
		})
		if flags.HasAvailableFlags() {
			fmt.Fprintf(&text, "\n%s:\n%s", group, flags.FlagUsages())
		}
	}
	_, err := fmt.Fprint(command.OutOrStderr(), text.String())
	return err
}
