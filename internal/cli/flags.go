package cli

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/report"
)

const generalGroup = config.Group("General")

// Groups returns the headings under which help lists flags.
func Groups() []config.Group { return append(config.Groups(), generalGroup) }

// groupsBut returns the groups of options without some.
func groupsBut(others ...config.Group) []config.Group {
	return slices.DeleteFunc(config.Groups(), func(group config.Group) bool { return slices.Contains(others, group) })
}

// groupOf returns the heading of a flag.
func groupOf(flag *pflag.Flag) config.Group {
	if f, isOption := flag.Value.(optionFlag); isOption {
		return f.option.Group
	}
	switch flag.Name {
	case "check", "explain", "pre-commit":
		return config.OutputOptions
	case "expand-charts":
		return config.ClusterOptions
	case "build":
		return config.BuildOptions
	default:
		return generalGroup
	}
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

// formatFlag is --format, which takes one of some names.
type formatFlag struct {
	names []string
	into  *string
}

func (f formatFlag) Set(name string) error {
	if !slices.Contains(f.names, name) {
		return errors.New("the formats are " + strings.Join(f.names, ", "))
	}
	*f.into = name
	return nil
}

func (f formatFlag) String() string { return *f.into }

func (f formatFlag) Type() string { return "string" }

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
		flag := c.flags.VarPF(optionFlag{option, &c.Assignments}, option.Name, map[string]string{"output": "o"}[option.Name], option.Usage)
		if option.Argument == "" {
			flag.NoOptDefVal = "true"
		}
		if option.Name == "undefined" {
			offer(command, option.Name, []string{"error", "empty", "keep"})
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
	}
	c.addFormat(command)
	c.addConfigFlags()
}

func (c *call) addConfigFlags() {
	c.flags.StringVar(&c.Config, "config", config.FileName, "read settings from `FILE`; with an empty name, from none")
	c.flags.StringArrayVar(&c.Targets, "target", nil, "use the config file's target of this `NAME`")
}

func (c *call) addFormat(command *cobra.Command) {
	addFormatFlag(command, &c.format, "the report", maps.Keys(report.Formats))
}

func addFormatFlag(command *cobra.Command, into *string, subject string, formats iter.Seq[string]) {
	names := slices.Sorted(formats)
	*into = "text"
	command.Flags().Var(formatFlag{names, into}, "format", "write "+subject+" in a `FORMAT`: "+strings.Join(names, ", "))
	offer(command, "format", names)
}

// FlagUsages returns the lines of a command's help for one group of flags.
func FlagUsages(command *cobra.Command, group config.Group) string {
	flags := &pflag.FlagSet{}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if groupOf(flag) == group {
			flags.AddFlag(flag)
		}
	})
	return flags.FlagUsages()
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
	for _, group := range Groups() {
		if lines := FlagUsages(command, group); lines != "" {
			fmt.Fprintf(&text, "\n%s:\n%s", group, lines)
		}
	}
	_, err := fmt.Fprint(command.OutOrStderr(), text.String())
	return err
}
