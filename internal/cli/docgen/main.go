// Command docgen writes the manual's page of flags, from the help that the command prints.
//
//	docgen FILE
package main

//go:generate go run . ../../../docs/flags.md

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/cli"
)

const introduction = `# Flags

<!-- Written by "make generate", from the help of each command. -->

[The CLI](cli.md) has the rules that the commands share, and [the glossary](glossary.md) explains the terms. Without a
command, ` + "`flux-transform`" + ` runs [the config file's targets](cli.md#the-config-file); the tables call that "(bare)".

## Commands

| Command | Does |
|---|---|
`

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+) {2,}([A-Z].*)$`)
	usageLine   = regexp.MustCompile(`(?m)^Usage:\n  flux-transform (.*?)(?: \[flags\])?$`)
	flagLine    = regexp.MustCompile(`^ +((?:-\w, )?--\S+(?: \S+)?) {2,}(.*)$`)
	// code is what Markdown would misread in a flag's meaning, and other flags.
	code = regexp.MustCompile(`--[a-z-]+|\$[{$]|oci://`)
)

// row is a flag with one meaning, and the commands that have it.
type row struct {
	group, flag, meaning string
	commands             []string
}

func main() {
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "docgen:", err)
		os.Exit(1)
	}
}

func run(output string) error {
	root, err := help()
	if err != nil {
		return err
	}
	var page strings.Builder
	page.WriteString(introduction)
	rows, commands := addFlags(nil, "(bare)", root), 1
	for _, match := range commandLine.FindAllStringSubmatch(root, -1) {
		name, summary := match[1], match[2]
		if name == "help" || name == "completion" {
			continue
		}
		text, err := help(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(&page, "| `%s` | %s |\n", usageLine.FindStringSubmatch(text)[1], summary)
		rows, commands = addFlags(rows, name, text), commands+1
	}
	writeFlags(&page, rows, commands)
	return os.WriteFile(output, []byte(page.String()), 0o644)
}

func help(command ...string) (string, error) {
	var text strings.Builder
	app := cli.App{Stdout: &text, Stderr: &text}
	if app.Run(context.Background(), append(command, "--help")) != 0 {
		return "", fmt.Errorf("no help for %q: %s", command, &text)
	}
	return text.String(), nil
}

// addFlags adds the flags in a command's help. A new one goes to the end of its group.
func addFlags(rows []row, command, text string) []row {
	group := ""
	for line := range strings.SplitSeq(text, "\n") {
		if heading, isHeading := strings.CutSuffix(line, ":"); isHeading {
			group = heading
		}
		match := flagLine.FindStringSubmatch(line)
		if match == nil || match[1] == "-h, --help" {
			continue
		}
		i := slices.IndexFunc(rows, func(r row) bool { return r.flag == match[1] && r.meaning == match[2] })
		if i < 0 {
			i = endOf(rows, group)
			rows = slices.Insert(rows, i, row{group: group, flag: match[1], meaning: match[2]})
		}
		rows[i].commands = append(rows[i].commands, command)
	}
	return rows
}

func endOf(rows []row, group string) int {
	for i, r := range slices.Backward(rows) {
		if r.group == group {
			return i + 1
		}
	}
	return len(rows)
}

func writeFlags(page *strings.Builder, rows []row, commands int) {
	for i, r := range rows {
		if i == 0 || r.group != rows[i-1].group {
			fmt.Fprintf(page, "\n## %s\n\n| Flag | Meaning | Commands |\n|---|---|---|\n", r.group)
		}
		users := strings.Join(r.commands, ", ")
		if len(r.commands) == commands {
			users = "all"
		}
		meaning := strings.ReplaceAll(code.ReplaceAllString(r.meaning, "`$0`"), "|", `\|`)
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", r.flag, meaning, users)
	}
}
